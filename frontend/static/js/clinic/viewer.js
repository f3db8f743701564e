/** A whole field on the screen: zooming, dragging, and tapping it by pointer or by keyboard. */

import { find } from "../dom.js";

const MAX_ZOOM = 16;
const CELL_PIXELS = 110;
const DRAG_PIXELS = 5;
const STEP_PIXELS = 8;
/** @type {Record<string, number[]>} */
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const viewer = find("#viewer");
const canvas = find(".canvas", viewer);
const sight = find("#sight");
const hint = find("#marking");

let zoom = 1;
let dragged = 0;

/**
 * Zoom, and put a point, given as shares of the field's width and height, in the middle.
 * @param {number} wanted
 */
function look(
  wanted,
  x = (viewer.scrollLeft + viewer.clientWidth / 2) / viewer.scrollWidth,
  y = (viewer.scrollTop + viewer.clientHeight / 2) / viewer.scrollHeight,
) {
  zoom = Math.min(Math.max(wanted, 0.3), MAX_ZOOM);
  canvas.style.width = `${100 * zoom}%`;
  viewer.scrollTo(x * viewer.scrollWidth - viewer.clientWidth / 2, y * viewer.scrollHeight - viewer.clientHeight / 2);
}

/** Fit all of the part that holds cells into the viewer. */
export function lookAtWhole() {
  const [width, height] = [viewer.dataset.width, viewer.dataset.height].map(Number);
  const [left, top, across, down] = String(viewer.dataset.view).split(" ").map(Number);
  const tallest = (across / down) * (viewer.clientHeight / viewer.clientWidth);
  look((width / across) * Math.min(tallest, 1), (left + across / 2) / width, (top + down / 2) / height);
}

/** Show the cell that the address names, or else the part of the field that holds cells. */
function lookAtNamedCell() {
  const [width, height] = [viewer.dataset.width, viewer.dataset.height].map(Number);
  const ring = viewer.querySelector(".named");
  if (ring instanceof SVGCircleElement) {
    const wanted = (CELL_PIXELS / (2 * ring.r.baseVal.value)) * (width / viewer.clientWidth);
    look(wanted, ring.cx.baseVal.value / width, ring.cy.baseVal.value / height);
  } else {
    const [left, top, across, down] = String(viewer.dataset.view).split(" ").map(Number);
    look(width / across, (left + across / 2) / width, (top + down / 2) / height);
  }
}

/**
 * @param {Element} part
 * @returns {[number, number]}
 */
function middleOf(part) {
  const { x, y, width, height } = part.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

/**
 * Put the keyboard's sight on a point of the window, or as near as the field reaches.
 * @param {number} x
 * @param {number} y
 */
function aim(x, y) {
  const box = canvas.getBoundingClientRect();
  const percent = (/** @type {number} */ share) => `${100 * Math.min(Math.max(share, 0), 1)}%`;
  sight.style.left = percent((x - box.left) / box.width);
  sight.style.top = percent((y - box.top) / box.height);
  sight.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
}

/**
 * @param {string | null} text
 * @param {string} [tone]
 */
export function say(text, tone = "muted") {
  hint.textContent = text;
  hint.className = `small ${tone}`;
}

export const aimAtMiddle = () => aim(...middleOf(viewer));

/**
 * @param {() => boolean} isMarking
 * @param {(x: number, y: number) => unknown} mark Is given pixels of the field.
 */
export function watchTaps(isMarking, mark) {
  /**
   * @param {number} left A point of the window.
   * @param {number} top
   */
  function tap(left, top) {
    const box = canvas.getBoundingClientRect();
    const scale = Number(viewer.dataset.width) / box.width;
    const [x, y] = [left - box.left, top - box.top].map((along) => Math.max(Math.round(along * scale), 0));
    mark(x, y);
  }

  canvas.addEventListener("click", (event) => {
    const wasDrag = event.detail > 0 && dragged > DRAG_PIXELS;
    if (wasDrag || isMarking()) event.preventDefault();
    if (!wasDrag && isMarking()) tap(event.clientX, event.clientY);
  });
  viewer.addEventListener("keydown", (event) => {
    if (!isMarking()) return;
    const [x, y] = middleOf(sight);
    if (event.key in STEPS) {
      const [across, down] = STEPS[event.key].map((way) => way * STEP_PIXELS * (event.shiftKey ? 8 : 1));
      aim(x + across, y + down);
    } else if (event.key === "Enter") {
      // The Enter that chose the button may still be held, and on a ring the sight is not shown.
      if (!event.repeat && event.target === viewer) tap(x, y);
    } else {
      return;
    }
    event.preventDefault();
  });
}

canvas.addEventListener("dragstart", (event) => event.preventDefault());
canvas.addEventListener("pointerdown", () => (dragged = 0));
canvas.addEventListener("pointermove", (event) => {
  if (event.pointerType !== "mouse" || event.buttons !== 1) return;
  dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
  viewer.scrollBy(-event.movementX, -event.movementY);
});
for (const button of document.querySelectorAll("[data-zoom]")) {
  button.addEventListener("click", () => look(zoom * Number(button.getAttribute("data-zoom"))));
}
find("#show-rings").addEventListener("change", () => viewer.classList.toggle("bare"));
lookAtNamedCell();
