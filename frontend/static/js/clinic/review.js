/** Confirming and rejecting 24 suspects. */

import { find } from "../dom.js";
import { listenForKeys } from "./keys.js";
import { follow } from "../live.js";
import { labelOf, postReviews } from "./reviews.js";
import { Saver } from "./saving.js";
import { watchUnseen } from "./sight.js";
import { awaitTiles } from "./tiles.js";
import { explainCells } from "./why.js";

/** @typedef {import("./reviews.js").Label} Label */

const CLOSER_MS = 150; // Cutting a cell out of its field is slow, so not for each one passed over.

const board = find("#board");
const rejectRest = find("#reject-rest");
const confirmRest = find("#confirm-rest");
const closer = /** @type {HTMLImageElement} */ (find("#closer img"));
const suspects = /** @type {HTMLElement[]} */ ([...board.children]);
const open = () => suspects.filter((suspect) => !suspect.dataset.state && !suspect.inert);
const unseen = watchUnseen(suspects, find(".review-panel"), render);
const openUnseen = () => open().filter((suspect) => unseen.has(suspect));
const suspectOf = (/** @type {string | undefined} */ cell) => find(`[data-cell="${cell}"]`, board);

/** @type {Saver<boolean>} */
const saver = new Saver({ cells: suspects, send: postReviews, show, choiceOf: labelOf, render });
let current = open()[0] ?? suspects[0];
let closerTimer = 0;

/**
 * @param {HTMLElement} suspect
 * @param {Label} label
 */
function show(suspect, label) {
  suspect.dataset.state = label === null ? "" : label ? "infected" : "healthy";
  find(".pick", suspect).ariaPressed = String(label === true);
}

function render() {
  const count = open().length;
  const more = openUnseen().length;
  const words =
    count === suspects.length
      ? ngettext("Reject it", "Reject all %(count)s", count)
      : ngettext("Reject the last one", "Reject the other %(count)s", count);
  rejectRest.textContent = interpolate(more ? gettext("Show %(more)s more") : words, { count, more }, true);
  confirmRest.hidden = more > 0;
  confirmRest.textContent = interpolate(gettext("Confirm %(count)s"), { count }, true);
  find(".the-rest").hidden = !count;
  const isLoading = open().some((suspect) => suspect.ariaBusy);
  for (const button of [rejectRest, confirmRest]) button.toggleAttribute("disabled", isLoading);
  const panel = find(".review-panel");
  const wasDone = panel.classList.contains("done");
  const isDone = !count && saver.isSettled;
  panel.classList.toggle("done", isDone);
  // Then Enter goes on, to the next 24 or to signing.
  if (!wasDone && isDone && document.activeElement === document.body) {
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
  saver.choose([current], label);
  move(1);
}

/** @param {boolean} label */
function reviewTheRest(label) {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  if (openUnseen().length) return openUnseen()[0].scrollIntoView({ block: "start" });
  const shown = open().filter((suspect) => !suspect.ariaBusy); // The others have not been seen.
  if (shown.length) saver.choose(shown, label);
}

const columns = () => suspects.filter((each) => each.offsetTop === suspects[0].offsetTop).length;

listenForKeys({
  y: () => reviewAndMove(true),
  n: () => reviewAndMove(false),
  u: () => saver.choose([current], null),
  f: () => find("[data-why]", current).click(),
  r: () => reviewTheRest(false),
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(-columns()),
  arrowdown: () => move(columns()),
});
for (const suspect of suspects) {
  suspect.addEventListener("focusin", () => choose(suspect));
  find(".pick", suspect).addEventListener("click", () => {
    choose(suspect);
    saver.choose([suspect], suspect.dataset.state !== "infected");
  });
}
// The second click of a double one would reject cells that the first has only just shown.
rejectRest.addEventListener("click", (event) => event.detail < 2 && reviewTheRest(false));
confirmRest.addEventListener("click", () => reviewTheRest(true));
explainCells((cell, label) => saver.choose([suspectOf(cell.dataset.cell)], label));

awaitTiles(suspects, render);
choose(current);
render();
if (find("#closer").offsetParent) {
  // On a wide screen the board fits whole. A reload must not scroll back from cells counted as seen.
  history.scrollRestoration = "manual";
  board.scrollIntoView({ block: "nearest" });
}
const ownCells = new URL(location.href);
ownCells.searchParams.set("cells", suspects.map((suspect) => suspect.dataset.cell).join());
ownCells.searchParams.set("film", String(board.dataset.film));
// Reviews change the ranking, and a reload must still show the same cells.
if (!ownCells.searchParams.has("page")) history.replaceState(null, "", ownCells);
follow(ownCells.href, (page) => saver.catchUp(page));
