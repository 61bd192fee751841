// The results, as page_data.py embeds them.

import { byId } from "./dom.js";

const URGENCY = ["problem", "known", "inherited", "equivalent", "caught", "timeout", "control", "invalid"];

export function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

function records({ fields, rows }) {
  return rows.map((row) => {
    const record = {};
    fields.forEach((field, index) => (record[field] = row[index]));
    return record;
  });
}

export const data = JSON.parse(byId("data").textContent);
export const suites = new Map(data.suites);
export const sources = new Map(data.sources);
export const problems = grouped(records(data.problems), (problem) => problem.id);
const distinctCells = records(data.cells);

// A mutant's `label` says what became of it. Its `tone` is the same, unless it fails the gate.
export const mutants = records(data.mutants);
for (const mutant of mutants) {
  mutant.cells = mutant.cells.map((index) => distinctCells[index]);
  mutant.tone = problems.has(mutant.id) ? "problem" : mutant.label;
}

export const skipped = records(data.skipped);
for (const mutant of skipped) {
  Object.assign(mutant, { origin: "generated", label: "skipped", tone: "skipped", cells: [] });
}

export const byUrgency = (a, b) => URGENCY.indexOf(a.tone) - URGENCY.indexOf(b.tone);

// An entry holds the survivors of one statement, or of one function that no test runs, the most telling first.
const entries = records(data.entries);
for (const entry of entries) {
  entry.survivors = entry.survivors.map((index) => mutants[index]);
  for (const survivor of entry.survivors) survivor.entry = entry;
}

function rank({ tone, origin, entry }) {
  if (entry) return 1;
  if (tone === "problem") return 0;
  return origin === "generated" ? 3 : 2;
}

// Problems that aren't survivors, then survivors in their entries' order, hand-written mutants and generated ones.
export const ordered = [...entries.flatMap((entry) => entry.survivors), ...mutants.filter((mutant) => !mutant.entry)];
ordered.sort((a, b) => rank(a) - rank(b));

// The values that the mutants have for a field. With only one, there is no use in showing it.
export const valuesOf = (field) => [...new Set(mutants.map((mutant) => mutant[field]))].filter(Boolean);
