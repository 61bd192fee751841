// Builds nodes. Users' text only ever enters the page through these, as text.

export const byId = (id) => document.getElementById(id);
export const figure = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

// Children that are empty or false are left out.
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

// The places in a path, a dotted name or a call where a line may end. Only a long name is split at its underscores.
const JOINTS = /(?<=\w(?:[/.]|::)|\()(?=[A-Za-z_])|(?<=[^\W_]_)(?=[^\W_])(?<=\w{16})/;

// Lets a narrow window break the names within a node at their joints, where it would otherwise break a word.
export function allowBreaks(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    const parts = text.data.split(JOINTS);
    if (parts.length === 1 || text.parentNode.closest("select, noscript")) continue;
    const pieces = parts.flatMap((part) => [document.createElement("wbr"), part]).slice(1);
    text.replaceWith(fill(document.createDocumentFragment(), pieces));
  }
  return root;
}

// Unlike replaceChildren(...nodes), this takes a list of any length.
export function fill(parent, nodes) {
  parent.replaceChildren();
  for (const node of nodes) if (node) parent.append(node);
  return parent;
}
