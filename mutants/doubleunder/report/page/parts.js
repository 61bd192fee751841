// The pieces of a mutant that the list, the source and the detail all show.

import { address } from "./address.js";
import { data, sources } from "./data.js";
import { element } from "./dom.js";

export const labelName = (label) => data.labels[label] ?? label;
export const tag = (mutant) => element("span", { class: `tag ${mutant.tone}` }, labelName(mutant.label));

export function mutantLink(mutant) {
  const style = mutant.origin === "generated" ? "code" : "";
  return element("a", { href: address({ mutant: mutant.id }), class: style }, mutant.name || mutant.id);
}

export const place = ({ file, line }) => `${file}:${line}`;

// Results lack the source of a file whose mutants were all skipped.
export function sourceLink(mutant) {
  const { file, line } = mutant;
  return sources.has(file) ? element("a", { href: address({ file, line }) }, place(mutant)) : place(mutant);
}

// A sentence comes as words and code by turns.
export const withCode = (parts) => parts.map((part, index) => (index % 2 && part ? element("code", {}, part) : part));

// Advice is the harness's own, and `backticks` mark its code.
export const asAdvice = (words) => withCode(words.split("`"));
