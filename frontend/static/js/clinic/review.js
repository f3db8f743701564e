/** Confirming and rejecting 24 suspects. Each choice shows at once and is saved behind it. */

import { ApiError } from "../api.js";
import { find } from "../dom.js";
import { keepFresh, refresh } from "./live.js";
import { explain, postReviews } from "./reviews.js";
import { explainCells } from "./why.js";

/** @typedef {import("./reviews.js").Label} Label */

const RETRY_MS = 3000;
const CLOSER_MS = 150; // Cutting a cell out of its field is slow, so not for each one passed over.

const board = find("#board");
const rejectRest = find("#reject-rest");
const confirmRest = find("#confirm-rest");
const status = find("#saving");
const closer = /** @type {HTMLImageElement} */ (find("#closer img"));
const suspects = /** @type {HTMLElement[]} */ ([...board.children]);
const open = () => suspects.filter((suspect) => !suspect.dataset.state);

/** @type {Map<number, Label>} */
const unsaved = new Map();
let isSaving = false;
let current = open()[0] ?? suspects[0];
let closerTimer = 0;

/**
 * @param {HTMLElement[]} chosen
 * @param {Label} label
 */
function review(chosen, label) {
  for (const suspect of chosen) {
    suspect.dataset.state = label === null ? "" : label ? "infected" : "healthy";
    find(".pick", suspect).ariaPressed = String(label === true);
    unsaved.set(Number(suspect.dataset.cell), label);
  }
  if (!isSaving) save();
  render();
}

async function save() {
  isSaving = true;
  say(gettext("Saving…"));
  while (unsaved.size) {
    const sent = new Map(unsaved);
    try {
      await postReviews(sent);
    } catch (error) {
      if (error instanceof ApiError && !error.temporary && !error.signedOut) {
        unsaved.clear(); // The slide has gone. `isSaving` stays, so that nothing offers to sign it.
        return say(explain(error), true);
      }
      say(`${explain(error)} ${gettext("Keep this page open: it is trying again.")}`, true);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      continue;
    }
    for (const [cell, label] of sent) if (unsaved.get(cell) === label) unsaved.delete(cell);
    if (!unsaved.size) await refresh();
  }
  isSaving = false;
  say(gettext("Saved"));
  render();
}

/**
 * @param {string} text
 * @param {boolean} [isTrouble]
 */
function say(text, isTrouble = false) {
  status.textContent = text;
  status.className = isTrouble ? "message bad small" : "muted small";
}

function render() {
  const count = open().length;
  const words =
    count === suspects.length
      ? ngettext("Reject it", "Reject all %(count)s", count)
      : ngettext("Reject the last one", "Reject the other %(count)s", count);
  rejectRest.textContent = interpolate(words, { count }, true);
  confirmRest.textContent = interpolate(gettext("Confirm %(count)s"), { count }, true);
  find(".the-rest").hidden = !count;
  const panel = find(".review-panel");
  const wasDone = panel.classList.contains("done");
  panel.classList.toggle("done", !count && !isSaving);
  // Then Enter goes on, to the next 24 or to signing.
  if (!wasDone && !count && !isSaving && document.activeElement === document.body) {
    find(".onward .primary").focus({ preventScroll: true });
  }
}

/** @param {HTMLElement} suspect */
function choose(suspect) {
  current.classList.remove("current");
  (current = suspect).classList.add("current");
  clearTimeout(closerTimer);
  if (!find("#closer").offsetParent) return;
  // Until its surroundings come, the cell's own tile stands in, and never the cell before.
  showCloser(find("img", suspect).getAttribute("src") ?? "", false);
  const { surroundings } = suspect.dataset;
  if (surroundings) closerTimer = setTimeout(() => showCloser(surroundings, true), CLOSER_MS);
}

/**
 * @param {string} url
 * @param {boolean} isInField
 */
function showCloser(url, isInField) {
  closer.onload = () => closer.parentElement?.classList.toggle("surroundings", isInField);
  closer.src = url;
  closer.hidden = false;
}

/** @param {number} step */
function move(step) {
  find(".pick", suspects[suspects.indexOf(current) + step] ?? current).focus();
}

/** @param {Label} label */
function reviewAndMove(label) {
  review([current], label);
  move(1);
}

/** @param {boolean} label */
function reviewTheRest(label) {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  if (open().length) review(open(), label);
}

const columns = () => suspects.filter((each) => each.offsetTop === suspects[0].offsetTop).length;

/** @type {Record<string, () => void>} */
const KEYS = {
  y: () => reviewAndMove(true),
  n: () => reviewAndMove(false),
  u: () => review([current], null),
  f: () => find("[data-why]", current).click(),
  r: () => reviewTheRest(false),
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(-columns()),
  arrowdown: () => move(columns()),
};

document.addEventListener("keydown", (event) => {
  const act = KEYS[event.key.toLowerCase()];
  if (!act || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  // A key held down must not review cells that nobody looked at.
  if (!event.repeat || event.key.startsWith("Arrow")) act();
});
for (const suspect of suspects) {
  suspect.addEventListener("focusin", () => choose(suspect));
  find(".pick", suspect).addEventListener("click", () => {
    choose(suspect);
    review([suspect], suspect.dataset.state !== "infected");
  });
}
rejectRest.addEventListener("click", () => reviewTheRest(false));
confirmRest.addEventListener("click", () => reviewTheRest(true));
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
explainCells((cell, label) => review([find(`[data-cell="${cell}"]`, board)], label));

choose(current);
render();
keepFresh();
