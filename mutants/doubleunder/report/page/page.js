// Draws the matrix, the source and one mutant's detail. Users' text only ever enters the page as text nodes.

const PAGE_SIZE = 50;
const URGENCY = ["problem", "survived", "error", "timeout", "equivalent", "control", "caught", "invalid"];

const byId = (id) => document.getElementById(id);
const figure = (number) => number.toLocaleString("en");

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

// Unlike replaceChildren(...nodes), this takes a list of any length.
function fill(parent, nodes) {
  parent.replaceChildren();
  for (const node of nodes) parent.append(node);
  return parent;
}

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

// The data

const data = JSON.parse(byId("data").textContent);
const suites = new Map(data.suites);
const sources = new Map(data.sources);
const problems = grouped(data.problems, ([id]) => id);
const mutants = data.mutants.map((row) => {
  const mutant = {};
  data.fields.forEach((field, index) => (mutant[field] = row[index]));
  mutant.cells = mutant.verdict === "invalid" ? [] : mutant.cells.map((index) => data.cells[index]);
  mutant.label = mutant.control ? "control" : mutant.verdict;
  mutant.tone = problems.has(mutant.id) ? "problem" : mutant.label;
  return mutant;
});
const urgency = (mutant) => URGENCY.indexOf(mutant.tone);
const mostUrgent = (group) => group.reduce((a, b) => (urgency(b) < urgency(a) ? b : a));
const byFile = grouped(mutants, (mutant) => mutant.file);

const tag = (mutant) => element("span", { class: `tag ${mutant.tone}` }, mutant.label);
const address = (parameters) => `#${new URLSearchParams(parameters)}`;

function link(mutant) {
  const style = mutant.origin === "generated" ? "code" : "";
  return element("a", { href: address({ mutant: mutant.id }), class: style }, mutant.name || mutant.id);
}

// The matrix: problems first, then hand-written mutants, then generated ones

const rank = (mutant) => (mutant.tone === "problem" ? 0 : mutant.origin === "generated" ? 2 : 1);
const ordered = [...mutants].sort((a, b) => rank(a) - rank(b));
let matching = ordered;
let first = 0;

function searchText(mutant) {
  const { id, name, file, line, why, reason, cells } = mutant;
  mutant.text ??= [id, name, `${file}:${line}`, why, reason, ...cells.map(([, test]) => test)]
    .join("\n")
    .toLowerCase();
  return mutant.text;
}

function applyFilters() {
  const [subject, origin, verdict, text] = ["subject", "origin", "verdict", "text"].map((id) => byId(id).value);
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  matching = ordered.filter(
    (mutant) =>
      (!subject || mutant.subject === subject) &&
      (!origin || mutant.origin === origin) &&
      (!verdict || mutant.label === verdict) &&
      words.every((word) => searchText(mutant).includes(word)),
  );
  turnTo(0);
}

function turnTo(start) {
  if (start < 0 || (start > 0 && start >= matching.length)) return;
  first = start;
  const shown = matching.slice(first, first + PAGE_SIZE);
  const last = first + shown.length;
  byId("showing").textContent = shown.length
    ? `${figure(first + 1)}–${figure(last)} of ${figure(matching.length)}`
    : "No mutants match.";
  // A button that is really disabled would drop the keyboard's focus.
  byId("previous").setAttribute("aria-disabled", first === 0);
  byId("next").setAttribute("aria-disabled", last === matching.length);
  fill(byId("matrix"), [...grouped(shown, (mutant) => mutant.subject)].map(grid));
}

function grid([subject, group]) {
  const names = suites.get(subject);
  const headers = [subject, "Verdict", ...names].map((name) =>
    element("th", { scope: "col" }, element("span", {}, name)),
  );
  const rows = group.map((mutant) => {
    const notes = [mutant.why || mutant.reason, `${mutant.file}:${mutant.line}`].filter(Boolean);
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, link(mutant), ...notes.map((note) => element("small", {}, note))),
      element("td", {}, tag(mutant)),
      ...mutant.cells.map(([result, test]) =>
        element("td", { class: `cell ${result}`, title: test }, element("span", {}, result)),
      ),
    );
  });
  const head = element("thead", {}, element("tr", {}, ...headers));
  return element("div", { class: "card scroll" }, element("table", {}, head, element("tbody", {}, ...rows)));
}

// The source

function showFile(file) {
  const here = byFile.get(file) ?? [];
  const starting = grouped(here, (mutant) => mutant.line);
  const marked = here.filter((mutant) => ["problem", "equivalent"].includes(mutant.tone));
  marked.sort((a, b) => urgency(a) - urgency(b));
  byId("file").value = file;
  const lines = sources.get(file).map((runs, index) => {
    const number = index + 1;
    const marks = marked.filter((mutant) => mutant.line <= number && number <= mutant.endLine);
    return element(
      "div",
      { class: "line" },
      element("span", {}, String(number)),
      starting.has(number) ? opener(starting.get(number), number) : element("span", {}),
      fill(element("code", {}), highlighted(runs, marks, number)),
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

function opener(group, line) {
  const worst = mostUrgent(group);
  const label = `Mutants on line ${line}: ${group.length}, including ${worst.label}`;
  const attributes = { class: `tag ${worst.tone}`, "aria-expanded": false, "aria-label": label, title: label };
  const button = element("button", attributes, String(group.length));
  let list;
  button.addEventListener("click", () => {
    list ??= fill(element("ul", {}), group.map((mutant) => element("li", {}, tag(mutant), " ", link(mutant))));
    if (list.isConnected) list.remove();
    else button.parentNode.append(list);
    button.setAttribute("aria-expanded", list.isConnected);
  });
  return button;
}

function showLine(file, number) {
  showFile(file);
  byId("source").scrollIntoView();
  const line = byId("listing").children[number - 1];
  line?.classList.add("current");
  line?.querySelector("button")?.focus();
  line?.scrollIntoView({ block: "center" });
}

// One mutant

function showMutant(id) {
  const mutant = mutants.find((candidate) => candidate.id === id);
  const missing = [element("h2", { id: "detail-name" }, `This report has no mutant ${id}.`)];
  fill(byId("detail-body"), mutant ? detail(mutant) : missing);
  if (!byId("detail").open) byId("detail").showModal();
}

function detail(mutant) {
  const { file, line } = mutant;
  const tones = { "+": "good", "-": "bad", "@": "quiet" };
  const diff = mutant.diff.split("\n").map((text) => element("span", { class: tones[text[0]] ?? "" }, text));
  const rows = mutant.cells.map(([result, test, how], index) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, suites.get(mutant.subject)[index]),
      element("td", {}, element("span", { class: `tag ${result}` }, result)),
      element("td", {}, element("code", {}, test), how && element("pre", { class: "quiet" }, how)),
    ),
  );
  const advice = (problems.get(mutant.id) ?? []).map(([, title, words]) => {
    const parts = words.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
    return element("p", {}, element("b", {}, `${title}. `), ...parts);
  });
  return [
    element("h2", { id: "detail-name" }, mutant.name),
    element(
      "p",
      { class: "quiet" },
      tag(mutant),
      " ",
      element("a", { href: address({ file, line }) }, `${file}:${line}`),
      ` · ${mutant.subject} · ${mutant.origin} · `,
      element("code", {}, mutant.id),
    ),
    mutant.why && element("p", {}, mutant.control ? "" : element("b", {}, "Guards: "), mutant.why),
    fill(element("pre", { class: "diff" }), diff),
    element("p", {}, mutant.explanation),
    element("table", {}, element("tbody", {}, ...rows)),
    ...advice,
  ].filter(Boolean);
}

// Addresses: #mutant=ID and #file=PATH&line=N

const requested = () => new URLSearchParams(location.hash.slice(1));

function route() {
  const wanted = requested();
  if (wanted.has("mutant")) return showMutant(wanted.get("mutant"));
  byId("detail").close();
  if (sources.has(wanted.get("file"))) showLine(wanted.get("file"), Number(wanted.get("line")));
}

function offer(id, values) {
  for (const value of new Set(values)) byId(id).append(new Option(value, value));
}

offer("subject", suites.keys());
offer("origin", ["hand-written", "generated"]);
offer("verdict", URGENCY.slice(1));
offer("file", sources.keys());
byId("filters").addEventListener("input", applyFilters);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => turnTo(first - PAGE_SIZE));
byId("next").addEventListener("click", () => turnTo(first + PAGE_SIZE));
byId("file").addEventListener("change", (event) => showFile(event.target.value));
byId("detail").addEventListener("click", (event) => event.target === byId("detail") && event.target.close());
byId("detail").addEventListener("close", () => {
  // Otherwise the same link would not open it again.
  if (!byId("detail").open && requested().has("mutant")) history.replaceState(null, "", "#");
});
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select") || byId("detail").open) return;
  event.preventDefault();
  byId("text").focus();
});

applyFilters();
if (sources.size) showFile(ordered.find((mutant) => sources.has(mutant.file))?.file ?? byId("file").value);
else byId("source").hidden = true;
route();
