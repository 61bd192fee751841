// One mutant, in a dialog over the page.

import { data, mutants, problems, skipped, suites } from "./data.js";
import { byId, element, fill } from "./dom.js";
import { sourceLink, tag, withCode } from "./parts.js";

export const dialog = byId("detail");

export function showMutant(id) {
  const mutant = mutants.find((candidate) => candidate.id === id) ?? skipped.find((candidate) => candidate.id === id);
  fill(byId("detail-body"), mutant ? detail(mutant) : [heading(`This report has no mutant ${id}.`)]);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

const heading = (words) => element("h2", { id: "detail-name" }, words);
const paragraph = (lead, ...rest) => element("p", {}, lead && element("b", {}, `${lead} `), ...rest);

function detail(mutant) {
  const top = [heading(mutant.name), byline(mutant)];
  if (mutant.rule) return [...top, paragraph(`Skipped as ${mutant.rule}, and not run.`, data.rules[mutant.rule])];
  return [
    ...top,
    mutant.why && paragraph(mutant.label === "control" ? "" : "Guards:", mutant.why),
    diffListing(mutant.diff),
    paragraph("", mutant.grounds),
    suiteTable(mutant),
    mutant.cause && explained(mutant.findings),
    ...(problems.get(mutant.id) ?? []).map(({ title, advice }) => paragraph(`${title}.`, ...withCode(advice))),
  ];
}

function byline(mutant) {
  const facts = [mutant.subject, mutant.origin, mutant.set && `${mutant.set} operators`].filter(Boolean);
  return element(
    "p",
    { class: "quiet" },
    tag(mutant),
    " ",
    sourceLink(mutant),
    mutant.function && ` in ${mutant.function}`,
    ` · ${facts.join(" · ")} · `,
    element("code", {}, mutant.id),
  );
}

function diffListing(diff) {
  const tones = { "+": "good", "-": "bad", "@": "quiet" };
  const lines = diff.split("\n").map((text) => element("span", { class: tones[text[0]] ?? "" }, text));
  return fill(element("pre", { class: "diff" }), lines);
}

function suiteTable(mutant) {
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
  const title = element("h3", {}, "What ", element("code", {}, "explain"), " found");
  return element("div", { class: "explained" }, title, ...findings.map((sentence) => paragraph("", sentence)));
}
