// One file's source, with its mutants beside the lines and marked in the code.

import { address } from "./address.js";
import { byUrgency, data, grouped, mutants, ordered, sources } from "./data.js";
import { allowBreaks, byId, element, fill, plural } from "./dom.js";
import { labelName, mutantLink, tag } from "./parts.js";

// The tones that are marked in the code, each with a sign so that colour is not all that tells them apart.
const SIGNS = { problem: "✗", known: "○", inherited: "○", equivalent: "=" };
const byFile = grouped(mutants, (mutant) => mutant.file);
const firstFile = ordered.find((mutant) => sources.has(mutant.file))?.file ?? [...sources.keys()][0];
let drawnFile;

export const currentLine = () => byId("listing").querySelector(".current");

export function drawSource(view) {
  const found = !view.file || sources.has(view.file);
  const file = (found && view.file) || firstFile;
  byId("no-file").textContent = found ? "" : `This report has no source for ${view.file}.`;
  byId("file").value = file;
  if (file !== drawnFile) drawFile(file);
  currentLine()?.classList.remove("current");
  if (found) byId("listing").children[view.line - 1]?.classList.add("current");
}

function drawFile(file) {
  drawnFile = file;
  const here = [...(byFile.get(file) ?? [])].sort(byUrgency);
  const starting = grouped(here, (mutant) => mutant.line);
  const marked = here.filter((mutant) => mutant.tone in SIGNS);
  const lines = sources.get(file).map((runs, index) => {
    const line = index + 1;
    const marks = marked.filter((mutant) => mutant.line <= line && line <= mutant.endLine);
    return element(
      "div",
      { class: "line" },
      // Tab would otherwise stop at every line. The arrow keys go through them.
      element("a", { href: address({ file, line }), tabindex: index ? -1 : 0 }, String(line)),
      starting.has(line) ? badge(starting.get(line), line) : element("span", {}),
      fill(element("code", {}), highlighted(runs, marks, line)),
    );
  });
  fill(byId("listing"), lines).scrollTop = 0;
}

// Splits a line's runs further where a mutant's span starts or ends.
function highlighted(runs, marks, line) {
  if (!marks.length) return runs.map(([style, text]) => (style ? element("span", { class: style }, text) : text));
  const holds = (mutant, column) =>
    (line > mutant.line || column >= mutant.column) && (line < mutant.endLine || column < mutant.endColumn);
  const pieces = [];
  let column = 1;
  for (const [style, text] of runs) {
    for (const character of text) {
      const tone = marks.find((mutant) => holds(mutant, column))?.tone ?? "";
      const previous = pieces.at(-1);
      if (previous?.style === style && previous.tone === tone) previous.text += character;
      else pieces.push({ style, tone, text: character });
      column += 1;
    }
  }
  return pieces.map(({ style, tone, text }) => element(tone ? "mark" : "span", { class: `${style} ${tone}` }, text));
}

// `group` has the most urgent first, and the badge counts those like it.
function badgeText(group) {
  const { tone } = group[0];
  if (tone in SIGNS) return `${SIGNS[tone]} ${group.filter((mutant) => mutant.tone === tone).length}/${group.length}`;
  const catches = group.filter((mutant) => mutant.tone === "caught" || mutant.tone === "timeout").length;
  return catches ? `✓ ${catches}` : "·";
}

const badgeItem = (mutant) => element("li", {}, tag(mutant), " ", mutantLink(mutant));

function badge(group, line) {
  const counts = [...grouped(group, (mutant) => mutant.label)].map(([label, same]) => `${labelName(label)} (${same.length})`);
  const label = `Mutants on line ${line}: ${counts.join(", ")}`;
  const attributes = { class: `tag ${group[0].tone}`, "aria-expanded": false, "aria-label": label, title: label };
  const button = element("button", attributes, badgeText(group));
  let list;
  button.addEventListener("click", () => {
    list ??= allowBreaks(fill(element("ul", {}), group.map(badgeItem)));
    if (list.isConnected) list.remove();
    else button.parentNode.append(list);
    button.setAttribute("aria-expanded", list.isConnected);
  });
  return button;
}

function stepThroughLines(event) {
  const line = event.target.closest(".line");
  const neighbour = { ArrowUp: line?.previousElementSibling, ArrowDown: line?.nextElementSibling }[event.key];
  if (!neighbour) return;
  event.preventDefault();
  neighbour.firstChild.focus();
}

export function startSource(amend) {
  for (const file of sources.keys()) {
    const survivors = (byFile.get(file) ?? []).filter((mutant) => mutant.label === "survived").length;
    byId("file").append(new Option(survivors ? `${file} (${plural(survivors, data.noun)})` : file, file));
  }
  byId("file").addEventListener("change", (event) => amend({ file: event.target.value, line: "" }));
  byId("listing").addEventListener("keydown", stepThroughLines);
}
