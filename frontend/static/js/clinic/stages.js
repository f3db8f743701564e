/** Staging the confirmed parasites, one at a time. */

import { find } from "../dom.js";
import { listenForKeys } from "./keys.js";
import { follow } from "../live.js";
import { postChoices } from "./reviews.js";
import { Saver } from "./saving.js";
import { awaitTiles } from "./tiles.js";

// The picture of a cell's surroundings reaches five of its own radii each way. The page shows this
// many of its field's usual radius, so that all cells are at one scale.
const REACH = 3.6;
const DOUBLE_TAP_MS = 250;

const board = find("#board");
const undo = find("#take-back");
const cells = /** @type {HTMLElement[]} */ ([...board.children]);
const buttons = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-stage]")]);
const viewOf = (/** @type {HTMLElement} */ cell) => find(`#parasite-${cell.dataset.cell}`);
const present = () => cells.filter((cell) => !cell.inert);
const open = () => present().filter((cell) => !cell.dataset.state);

/** @type {HTMLElement[]} Staged on this page, the latest last. */
const staged = [];
/** @type {Saver<string | false>} */
const saver = new Saver({
  cells,
  send: (stages) => postChoices("stages", "stage", stages),
  show,
  choiceOf: (state) => state || null,
  render,
});
let current = open()[0] ?? cells[0];

/**
 * @param {HTMLElement} cell
 * @param {string | false | null} stage False if it is no longer a confirmed parasite.
 */
function show(cell, stage) {
  cell.dataset.state = stage || "";
  cell.inert = stage === false;
  const name = buttons.find((button) => button.dataset.stage === stage)?.dataset.name;
  find(".badge", cell).textContent = name ?? gettext("Not staged");
}

/** The parasite whose stage "Take back" would clear: this one, or else the last one staged. */
const toTakeBack = () => [current, ...[...staged].reverse()].find((cell) => cell.dataset.state && !cell.inert);

function render() {
  const isShown = !viewOf(current).ariaBusy && !current.inert;
  for (const cell of cells) {
    viewOf(cell).hidden = cell !== current;
    viewOf(cell).classList.toggle("lapsed", cell.inert);
    find(".pick", cell).ariaCurrent = cell === current ? "true" : null;
  }
  for (const button of buttons) {
    button.ariaPressed = String(button.dataset.stage === current.dataset.state);
    button.ariaDisabled = String(!isShown);
  }
  undo.ariaDisabled = String(!toTakeBack());
  find(".staging").classList.toggle("done", !open().length && saver.isSettled);
}

/** @param {HTMLElement | undefined} cell */
function turnTo(cell) {
  current = cell ?? current;
  for (const each of [current, nextOpen()]) if (each) fetchSurroundings(viewOf(each));
  render();
}

/** @param {HTMLElement} view */
function fetchSurroundings(view) {
  const holder = view.querySelector(".true-size");
  const picture = holder?.querySelector("img");
  if (!(holder instanceof HTMLElement) || !picture || picture.loading === "eager") return;
  holder.style.setProperty("--zoom", String((5 / REACH) * Number(holder.dataset.width || 1)));
  picture.loading = "eager";
  awaitTiles([holder], () => {});
}

function nextOpen() {
  const others = open().filter((cell) => cell !== current);
  return others.find((cell) => cells.indexOf(cell) > cells.indexOf(current)) ?? others[0];
}

/** @param {HTMLElement} button */
function setStage(button) {
  if (button.ariaDisabled === "true") return;
  bringIntoView();
  staged.push(current);
  saver.choose([current], button.dataset.stage ?? null);
  turnTo(nextOpen());
}

function takeBack() {
  const cell = toTakeBack();
  if (!cell) return;
  saver.choose([cell], null);
  turnTo(cell);
}

/** @param {number} step */
function move(step) {
  const row = cells.filter((cell) => cell === current || !cell.inert);
  turnTo(row[row.indexOf(current) + step]);
}

function bringIntoView() {
  find("#bench").scrollIntoView({ block: "nearest" });
}

/**
 * The second click of a double one would decide on a parasite that the first has only just shown.
 * @param {HTMLElement} button
 * @param {() => void} act
 */
function onSingleClick(button, act) {
  let last = -Infinity;
  button.addEventListener("click", ({ detail, timeStamp }) => {
    // Not every phone counts taps in `detail`. It is 0 for a key.
    const isSecond = detail > 1 || (detail > 0 && timeStamp - last < DOUBLE_TAP_MS);
    last = timeStamp;
    if (!isSecond) act();
  });
}

listenForKeys({
  ...Object.fromEntries(buttons.map((button, place) => [place + 1, () => setStage(button)])),
  u: takeBack,
  arrowleft: () => move(-1),
  arrowright: () => move(1),
});
for (const button of buttons) onSingleClick(button, () => setStage(button));
onSingleClick(undo, takeBack);
find("#skip").addEventListener("click", () => turnTo(nextOpen()));
for (const cell of cells) {
  find(".pick", cell).addEventListener("click", () => {
    turnTo(cell);
    bringIntoView();
  });
}

awaitTiles(cells.map(viewOf), render);
turnTo(current);
bringIntoView();
follow(`${location.pathname}?page=${board.dataset.page}`, (page) => saver.catchUp(page));
