// The controls above the list, and the mutants that they choose.

import { FILTERS } from "./address.js";
import { data, ordered, skipped, suites, valuesOf } from "./data.js";
import { byId, element, fill } from "./dom.js";
import { place } from "./parts.js";

// The choices of verdict that are not simply a label.
const GROUPS = new Map([
  ["problem", (mutant) => mutant.tone === "problem"],
  ["unreached", (mutant) => mutant.label === data.featured && mutant.unreached],
  ["witness", (mutant) => mutant.hasWitness],
  ["counted", (mutant) => mutant.label !== "control" && mutant.label !== "invalid"],
]);
// Only links set these, so they are shown as words and have no control.
const NARROWINGS = { in: "Only in", rule: "Only skipped as" };
const CONTROLS = FILTERS.filter((key) => !(key in NARROWINGS));

function searchText(mutant) {
  const { id, name, why, reason, cause, rule, cells } = mutant;
  const tests = cells.map((cell) => cell.test);
  mutant.text ??= [id, name, place(mutant), qualified(mutant), why, reason, cause, rule, ...tests]
    .join("\n")
    .toLowerCase();
  return mutant.text;
}

const qualified = (mutant) => `${mutant.file}::${mutant.function ?? ""}`;

export function chosen(view) {
  const words = (view.text ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const hasVerdict = GROUPS.get(view.verdict) ?? ((mutant) => mutant.label === view.verdict);
  return (view.verdict === "skipped" ? skipped : ordered).filter(
    (mutant) =>
      ["subject", "origin", "set", "rule"].every((key) => !view[key] || mutant[key] === view[key]) &&
      (!view.verdict || hasVerdict(mutant)) &&
      (!view.in || mutant.file === view.in || qualified(mutant) === view.in) &&
      words.every((word) => searchText(mutant).includes(word)),
  );
}

// An address from another run may ask for what this one lacks. The control must still say what the list obeys.
function choose(control, value) {
  if (control.options && ![...control.options].some((option) => option.value === value)) {
    control.append(new Option(value, value));
  }
  if (control.value !== value) control.value = value;
  if (value) control.closest("label").hidden = false;
}

function narrowing(words, value) {
  const name = element("code", {}, value.replace(/::$/, ""));
  return element("span", {}, `${words} `, name, value.endsWith("::") && ", outside any function", ". ");
}

export function drawFilters(view) {
  for (const key of CONTROLS) choose(byId(key), view[key] ?? "");
  fill(byId("narrowings"), Object.entries(NARROWINGS).map(([key, words]) => view[key] && narrowing(words, view[key])));
  byId("filtered").hidden = !FILTERS.some((key) => view[key]);
}

function offer(id, values) {
  for (const value of values) byId(id).append(new Option(value, value));
  byId(id).closest("label").hidden = values.length < 2;
}

// `amend` is given the keys of the view that change.
export function startFilters(amend) {
  offer("subject", [...suites.keys()]);
  offer("origin", valuesOf("origin"));
  offer("set", valuesOf("set"));
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("filters").addEventListener("input", ({ target: { id, value } }) => {
    // No mutant that ran has a rule.
    amend({ [id]: value, page: "", ...(id === "verdict" && { rule: "" }) });
  });
  byId("clear").addEventListener("click", () => {
    amend({ ...Object.fromEntries(FILTERS.map((key) => [key, ""])), page: "" });
    byId("text").focus();
  });
}
