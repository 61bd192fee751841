// Where the reader is: the scrolling and the keyboard's focus, in a form that a history entry can hold.

import { sectionOf } from "./address.js";
import { byId } from "./dom.js";
import { currentLine } from "./source.js";

const folds = () => [...document.querySelectorAll("details")];

// Nodes are drawn anew, so one is remembered as a selector and its index among the matches.
function locate(node) {
  const attribute = node.dataset.target ? "data-target" : "href";
  const href = node.getAttribute(attribute);
  const holder = node.closest("section, header");
  if (!node.id && !(href && holder)) return undefined;
  const selector = node.id ? `#${node.id}` : `#${holder.id} a[${attribute}="${CSS.escape(href)}"]`;
  return { selector, index: [...document.querySelectorAll(selector)].indexOf(node) };
}

export function position(focused = document.activeElement) {
  const open = folds().filter((fold) => fold.open).map((fold) => fold.id);
  return { page: scrollY, listing: byId("listing").scrollTop, open, focus: locate(focused) };
}

export function restore({ page, listing, open, focus }) {
  for (const fold of folds()) fold.open = open.includes(fold.id);
  if (focus) document.querySelectorAll(focus.selector)[focus.index]?.focus({ preventScroll: true });
  byId("listing").scrollTop = listing;
  scrollTo(0, page);
}

// Goes to the section or the line that a view names.
export function reveal(view) {
  const section = byId(sectionOf(view));
  if (!section) return;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
  const line = section.id === "source" && currentLine();
  if (!line) return;
  (line.querySelector("button") ?? line.firstChild).focus({ preventScroll: true });
  // The page moves as little as it can, so that the file's name stays in sight.
  byId("listing").scrollTop = line.offsetTop - byId("listing").clientHeight / 3;
  line.scrollIntoView({ block: "nearest" });
}
