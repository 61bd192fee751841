// One mutant, in a dialog over the page.

import { data, mutants, problems, skipped, suites, valuesOf } from "./data.js";
import { allowBreaks, byId, element, fill } from "./dom.js";
import { asAdvice, sourceLink, tag, withCode } from "./parts.js";

export const dialog = byId("detail");
const hasSeveralSets = valuesOf("set").length > 1;

export function showMutant(id) {
  const mutant = mutants.find((candidate) => candidate.id === id) ?? skipped.find((candidate) => candidate.id === id);
  fill(byId("detail-body"), mutant ? detail(mutant) : [heading(`This report has no mutant ${id}.`)]);
  allowBreaks(byId("detail-body"));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

const heading = (words) => element("h2", { id: "detail-name" }, words);
const paragraph = (lead, ...rest) => element("p", {}, lead && element("b", {}, `${lead} `), ...rest);

function detail(mutant) {
  const name = mutant.origin === "generated" ? element("code", {}, mutant.name) : mutant.name;
  // Results from an earlier release have no diff for a skipped mutant.
  const top = [heading(name), byline(mutant), mutant.diff && diffListing(mutant.diff)];
  if (mutant.rule) return [...top, paragraph(`Not run: the rule “${mutant.rule}” skips it.`, data.rules[mutant.rule])];
  const steps = problems.get(mutant.id) ?? (mutant.advice ? [{ advice: mutant.advice }] : []);
  return [
    ...top,
    mutant.why && paragraph(mutant.label === "control" ? "" : "The rule that it breaks:", mutant.why),
    paragraph("", mutant.grounds),
    suiteTable(mutant),
    mutant.cause && explained(mutant.findings),
    ...steps.map(nextStep),
  ];
}

function byline(mutant) {
  const facts = [
    suites.size > 1 && mutant.subject,
    mutant.origin !== "generated" && mutant.origin,
    hasSeveralSets && mutant.set && `kind of edit: ${mutant.set}`,
    "id ",
  ];
  return element(
    "p",
    { class: "quiet" },
    tag(mutant),
    " ",
    sourceLink(mutant),
    mutant.function && ` in ${mutant.function}`,
    ` · ${facts.filter(Boolean).join(" · ")}`,
    element("code", {}, mutant.id),
  );
}

function nextStep({ title, advice }) {
  const lead = title ? `${title}. What to do:` : "What to do:";
  return element("div", { class: "step" }, paragraph(lead, ...asAdvice(advice)));
}

function diffListing(diff) {
  const tones = { "+": "good", "-": "bad", "@": "quiet" };
  const lines = diff.split("\n").map((text) => element("span", { class: tones[text[0]] ?? "" }, text));
  return fill(element("pre", { class: "diff" }), lines);
}

function suiteTable(mutant) {
  // One suite that names no test would only repeat the verdict.
  if (mutant.cells.length < 2 && !mutant.cells.some(({ test, message }) => test || message)) return undefined;
  const rows = mutant.cells.map(({ result, test, message, how }, index) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, suites.get(mutant.subject)[index]),
      element("td", {}, element("span", { class: `tag ${result}` }, how ? `${result} by ${how}` : result)),
      element("td", {}, element("code", {}, test), message && element("pre", { class: "quiet" }, message)),
    ),
  );
  return element("table", {}, element("tbody", {}, ...rows));
}

function explained(findings) {
  const title = element("h3", {}, "What ", element("code", {}, "doubleunder explain"), " found");
  const sentences = findings.map((parts) => element("p", { class: "evidence" }, ...withCode(parts)));
  return element("div", { class: "explained" }, title, ...sentences);
}

function isOnBackdrop({ target, clientX, clientY }) {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  return target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom);
}

// Only a single click that both starts and ends on the backdrop closes the dialog, so a selection may pass its edge.
export function startDetail() {
  let pressedOnBackdrop = false;
  let isOpeningClick = false;
  addEventListener("mousedown", (event) => {
    pressedOnBackdrop = isOnBackdrop(event);
    // A double click on a link opens the dialog with its first half. Its second then lands on whatever is there.
    if (event.detail === 1) isOpeningClick = !dialog.open;
  });
  const onClickInDialog = (event) => {
    if (event.detail > 1 && isOpeningClick) {
      event.preventDefault();
      event.stopPropagation();
    } else if (pressedOnBackdrop && isOnBackdrop(event)) dialog.close();
  };
  dialog.addEventListener("click", onClickInDialog, { capture: true });
}
