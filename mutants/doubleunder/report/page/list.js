// The mutant × suite grid, a page at a time.

import { grouped, suites } from "./data.js";
import { allowBreaks, byId, element, figure, fill, plural } from "./dom.js";
import { chosen } from "./filters.js";
import { mutantLink, place, tag } from "./parts.js";

const PAGE_SIZE = 50;
const pagers = [...document.querySelectorAll(".pager")];
let pageNumber = 1;

export function drawList(view) {
  const matching = chosen(view);
  const rows = [...grouped(matching, (mutant) => mutant.entry ?? mutant).values()];
  const pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
  pageNumber = Math.min(Math.max(1, Number.parseInt(view.page) || 1), pages);
  const first = (pageNumber - 1) * PAGE_SIZE;
  const shown = rows.slice(first, first + PAGE_SIZE);
  const inRows = `${plural(rows.length, "row")}, with ${plural(matching.length, "mutant")}`;
  const total = rows.length < matching.length ? inRows : figure(rows.length);
  const range = `${figure(first + 1)}–${figure(first + shown.length)} of ${total}`;
  for (const [words, previous, next] of pagers.map((pager) => pager.children)) {
    words.textContent = shown.length ? range : "No mutants match.";
    // A button that is really disabled would drop the keyboard's focus.
    previous.setAttribute("aria-disabled", pageNumber === 1);
    next.setAttribute("aria-disabled", pageNumber === pages);
  }
  byId("lower-pager").hidden = pages === 1;
  const groups = [...grouped(shown, ([lead]) => lead.subject)];
  fill(byId("matrix"), groups.map(([subject, group]) => grid(subject, group, view.verdict !== "skipped")));
  allowBreaks(byId("matrix"));
  fitGrids();
}

function grid(subject, rows, ran) {
  // One suite's column would only repeat the verdict.
  const names = ran && suites.get(subject).length > 1 ? suites.get(subject) : [];
  const title = suites.size > 1 ? subject : "Edit";
  const headers = [title, "Verdict", ...names].map((name) => element("th", { scope: "col" }, name));
  const head = element("thead", {}, element("tr", {}, ...headers));
  const body = element("tbody", {}, ...rows.map((row) => gridRow(row, names)));
  return element("div", { class: "card" }, element("table", {}, head, body));
}

// A row is one mutant, or those survivors of an entry that the filters leave.
function gridRow(row, names) {
  const [lead] = row;
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, ...(lead.entry?.function ? aboutFunction(row) : aboutStatement(row))),
    element("td", {}, tag(lead)),
    ...names.map((name, index) => gridCell(lead.cells[index], name)),
  );
}

// An invalid edit was not run, and has no cells.
function gridCell(cell, suite) {
  if (!cell) return undefined;
  return element("td", { class: `cell ${cell.result}`, title: cell.test, "data-suite": suite }, cell.result);
}

function aboutStatement([lead, ...folded]) {
  const facts = [
    place(lead) + (lead.function ? ` in ${lead.function}` : ""),
    lead.unreached && "no test runs this code",
    lead.hasWitness && "has a witness",
    lead.rule && `rule: ${lead.rule}`,
  ];
  const notes = [lead.why || lead.reason, facts.filter(Boolean).join(" · ")].filter(Boolean);
  return [
    mutantLink(lead),
    ...notes.map((note) => element("small", {}, note)),
    folded.length && fold(`${figure(folded.length)} more in ${lead.entry.statement}`, folded),
  ];
}

function aboutFunction(survivors) {
  const { file, entry } = survivors[0];
  return [
    element("b", {}, "No test runs ", element("code", {}, entry.function)),
    element("small", {}, place({ file, line: entry.line })),
    fold(`${plural(survivors.length, "survivor")} in this function`, survivors),
  ];
}

function fold(words, survivors) {
  const items = survivors.map((survivor) => element("li", {}, mutantLink(survivor)));
  const list = fill(element("ul", {}), items);
  return element("details", { id: `fold-${survivors[0].id}` }, element("summary", {}, words), list);
}

// A grid that is too wide would hide its last suites, so each of its rows names them instead.
function fitGrids() {
  for (const card of byId("matrix").children) {
    card.classList.remove("stacked");
    card.classList.toggle("stacked", card.firstChild.offsetWidth > card.clientWidth);
  }
}

export function startList(amend) {
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) fitGrids();
    width = innerWidth;
  });
  for (const button of document.querySelectorAll(".pager button")) {
    button.addEventListener("click", () => {
      if (button.getAttribute("aria-disabled") === "true") return;
      const page = pageNumber + Number(button.value);
      amend({ page: page === 1 ? "" : String(page) });
      if (!byId("lower-pager").contains(button)) return;
      byId("matrix").querySelector("th > a, summary").focus({ preventScroll: true });
      pagers[0].scrollIntoView();
    });
  }
}
