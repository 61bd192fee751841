// Keeps the page, the address and the history in step.
//
// A link adds a history entry, and a control changes the present one. Each entry holds the reader's `position`,
// and `overPage` if it is a mutant that was opened from the entry before.

import { LIST_KEYS, address, followed, parse, without } from "./address.js";
import { sources } from "./data.js";
import { dialog, showMutant, startDetail } from "./detail.js";
import { allowBreaks, byId } from "./dom.js";
import { drawFilters, startFilters } from "./filters.js";
import { drawList, startList } from "./list.js";
import { position, restore, reveal } from "./position.js";
import { drawSource, startSource } from "./source.js";

const SCROLL_PAUSE_MS = 150;
let shown;

// `move` runs once the page is drawn and before a mutant covers it, so that closing the mutant returns there.
function show(view, move) {
  if (dialog.open) dialog.close();
  if (!shown || LIST_KEYS.some((key) => view[key] !== shown[key])) {
    drawFilters(view);
    drawList(view);
  }
  if (sources.size) drawSource(view);
  shown = view;
  completeLinks();
  move?.();
  if (!view.mutant) return;
  showMutant(view.mutant);
  completeLinks();
}

// A link names only what it changes, but a new tab or a copied address has nothing else to go on.
// So a link to a mutant, or out of one, is given the whole view, and keeps its own part as `data-target`.
function completeLinks() {
  for (const link of document.querySelectorAll("a[data-target], a[href^='#mutant='], dialog a")) {
    link.dataset.target ??= link.getAttribute("href");
    link.setAttribute("href", address(destination(link)));
  }
}

const destination = (link) => followed(shown, parse(link.dataset.target ?? link.hash));

// Under a mutant the page stands still, so the entry keeps the position that it was opened from.
function remember(focused) {
  if (!shown.mutant) history.replaceState({ position: position(focused) }, "");
}

function replaceView(view) {
  history.replaceState({ position: position() }, "", address(view));
  show(parse(location.hash));
}

// Gives a section's controls their way to change the view.
const amending = (section) => (changes) => replaceView({ ...shown, ...changes, section });

function follow(link) {
  const view = destination(link);
  if (link.matches(".line > a")) return replaceView(view);
  remember(link);
  const state = view.mutant ? { position: position(link), overPage: true } : null;
  if (address(view) !== address(shown)) history.pushState(state, "", address(view));
  show(view, () => view.mutant || reveal(view));
}

function arrive() {
  const view = parse(location.hash);
  const before = history.state?.position;
  if (shown?.mutant && !dialog.open) shown = view; // the reader closed it, and may have moved on already
  else show(view, () => (before ? restore(before) : reveal(view)));
}

function leaveMutant() {
  if (dialog.open || !shown.mutant) return; // the history closed it, not the reader
  if (history.state?.overPage) history.back();
  else replaceView(without(shown, ["mutant"]));
}

function onClick(event) {
  const link = event.target.closest("a[href^='#']");
  if (event.target.matches(".line > button")) completeLinks(); // it has drawn some
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  follow(link);
}

function onKey(event) {
  if (event.key !== "/" || event.target.matches("input, select") || dialog.open) return;
  event.preventDefault();
  byId("text").focus();
}

let scrollTimer;

// Browsers limit how often an entry may change.
function onScroll() {
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(remember, SCROLL_PAUSE_MS);
}

history.scrollRestoration = "manual";
startFilters(amending("mutants"));
startList(amending("mutants"));
startSource(amending("source"));
startDetail();
allowBreaks(document.querySelector("main"));
dialog.addEventListener("close", leaveMutant);
addEventListener("click", onClick);
addEventListener("keydown", onKey);
addEventListener("scroll", onScroll, { capture: true });
addEventListener("popstate", arrive);
arrive();
