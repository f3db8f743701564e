/** Confirming and rejecting 24 suspects. Each choice shows at once and is saved behind it. */

import { ApiError } from "../api.js";
import { find } from "../dom.js";
import { follow, refresh } from "./live.js";
import { changesIn, explain, labelOf, postReviews } from "./reviews.js";
import { watchUnseen } from "./sight.js";
import { awaitTiles } from "./tiles.js";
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
const open = () => suspects.filter((suspect) => !suspect.dataset.state && !suspect.inert);
const unseen = watchUnseen(suspects, find(".review-panel"), render);
const openUnseen = () => open().filter((suspect) => unseen.has(suspect));
const suspectOf = (/** @type {string | undefined} */ cell) => find(`[data-cell="${cell}"]`, board);

/** @type {Map<HTMLElement, Label>} */
const unsaved = new Map();
/** @type {Map<HTMLElement, { mine: Label, theirs: string }>} Choices that met a colleague's. */
const contested = new Map();
let isSaving = false;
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

/**
 * @param {HTMLElement[]} chosen
 * @param {Label} label
 */
function review(chosen, label) {
  for (const suspect of chosen.filter((each) => !each.inert)) {
    show(suspect, label);
    unsaved.set(suspect, label);
    contested.delete(suspect);
  }
  if (!isSaving) save();
  render();
}

async function save() {
  isSaving = true;
  say(gettext("Saving…"));
  // A try that got no answer may have been saved. It is repeated as it was, to learn the versions.
  let unanswered = null;
  while (unsaved.size) {
    /** @type {Map<HTMLElement, Label>} */
    const sent = unanswered ?? new Map(unsaved);
    unanswered = null;
    try {
      await postReviews(sent);
      for (const [suspect, label] of sent) if (unsaved.get(suspect) === label) unsaved.delete(suspect);
    } catch (error) {
      if (changesIn(error).length) {
        changesIn(error).forEach(giveWay);
      } else if (error instanceof ApiError && !error.temporary && !error.signedOut) {
        unsaved.clear(); // The slide has gone. `isSaving` stays, so that nothing offers to sign it.
        return say(explain(error), true);
      } else {
        unanswered = sent;
        say(`${explain(error)} ${gettext("Keep this page open: it is trying again.")}`, true);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    if (!unsaved.size) await refresh();
  }
  isSaving = false;
  say(contested.size ? "" : gettext("Saved"));
  render();
}

/**
 * Show the review that a colleague made first, and hold this page's own until its author decides.
 * @param {import("./reviews.js").Change} change
 */
function giveWay({ name, value, text, version }) {
  const suspect = suspectOf(name);
  const mine = unsaved.get(suspect) ?? null;
  if (mine !== value) contested.set(suspect, { mine, theirs: text });
  unsaved.delete(suspect);
  suspect.dataset.version = version;
  show(suspect, value);
}

/**
 * Show what colleagues have made of these cells. The cells keep their places.
 * @param {Document} page
 */
function catchUp(page) {
  if (unsaved.size) return; // The page may be older than this one's own saves.
  let changed = 0;
  for (const suspect of suspects) {
    const fresh = page.querySelector(`#board [data-cell="${suspect.dataset.cell}"]`);
    // Its mark was undone or its image removed. It keeps its place, so that no other cell moves.
    if (!fresh && page.querySelector("#board")) suspect.inert = true;
    if (!(fresh instanceof HTMLElement) || fresh.dataset.version === suspect.dataset.version) continue;
    suspect.dataset.version = fresh.dataset.version;
    show(suspect, labelOf(fresh.dataset.state));
    changed++;
  }
  if (!changed) return render();
  const words = ngettext("A colleague reviewed one of these cells.", "A colleague reviewed %(changed)s of these cells.", changed);
  say(interpolate(words, { changed }, true));
  render();
}

function renderContested() {
  for (const suspect of suspects) suspect.classList.toggle("contested", contested.has(suspect));
  const count = contested.size;
  const theirs = [...new Set([...contested.values()].map((each) => each.theirs))].join("; ");
  const words = ngettext(
    "Your choice for the outlined cell is not saved. It changed first: %(theirs)s.",
    "Your choices for the %(count)s outlined cells are not saved. They changed first: %(theirs)s.",
    count,
  );
  find("#contested p").textContent = count ? interpolate(words, { count, theirs }, true) : "";
  find("#contested").hidden = !count;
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
  const isDone = !count && !isSaving && !contested.size;
  panel.classList.toggle("done", isDone);
  renderContested();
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
  review([current], label);
  move(1);
}

/** @param {boolean} label */
function reviewTheRest(label) {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  if (openUnseen().length) return openUnseen()[0].scrollIntoView({ block: "start" });
  const shown = open().filter((suspect) => !suspect.ariaBusy); // The others have not been seen.
  if (shown.length) review(shown, label);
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
// The second click of a double one would reject cells that the first has only just shown.
rejectRest.addEventListener("click", (event) => event.detail < 2 && reviewTheRest(false));
confirmRest.addEventListener("click", () => reviewTheRest(true));
find("#keep-theirs").addEventListener("click", () => {
  contested.clear();
  render();
});
find("#use-mine").addEventListener("click", () => {
  for (const [suspect, { mine }] of contested) review([suspect], mine);
});
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
explainCells((cell, label) => review([suspectOf(cell.dataset.cell)], label));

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
follow(ownCells.href, catchUp);
