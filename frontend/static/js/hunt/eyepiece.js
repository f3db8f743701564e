/** One patch under the lens: tapped, pinched, dragged or steered by keys. It knows no rules. */

import { element, find } from "../dom.js";
import { View } from "../game/view.js";

/** @import { Picture } from "../game/pictures.js" */
/** @typedef {[number, number]} Point In the patch's pixels, unless it is said to be on the screen. */

const MOST_ZOOM = 4;
const DRAG_PX = 10;
const WHEEL_PX_TO_DOUBLE = 300;
const CURSOR_STEP = 14;
const SQUARES = 8 * 8; // Each must be on the screen before the patch counts as seen.
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class Eyepiece {
  zoom = 1;
  #side = 1;
  /** @type {Point} What lies in the middle of the lens. */
  #centre = [0, 0];
  /** @type {Point} */
  #cursor = [0, 0];
  /** @type {Map<number, Point>} The fingers that are down, on the screen. */
  #fingers = new Map();
  #isTap = false;
  #squares = Array.from({ length: SQUARES }, () => element("i"));
  #lens;
  #patch;
  #view;
  #onTap;
  #onChange;

  /**
   * @param {HTMLElement} field
   * @param {(point: Point) => void} onTap
   * @param {() => void} onChange The zoom, or what has been seen, may have changed.
   */
  constructor(field, onTap, onChange) {
    this.#lens = find(".lens", field);
    this.#patch = find(".patch", field);
    this.#onTap = onTap;
    this.#onChange = onChange;
    find(".squares", field).append(...this.#squares);
    new ResizeObserver(() => this.#place()).observe(this.#lens);
    this.#view = new View(field, onChange);
    this.#listen(this.#lens);
  }

  /** @param {Picture | null} picture */
  show(picture) {
    find(".film", this.#patch).replaceChildren(...(picture ? [picture] : []));
    this.#patch.hidden = !picture;
    this.#side = picture?.width ?? 1;
    this.#cursor = [this.#side / 2, this.#side / 2];
    this.zoom = 1;
    this.#place();
    this.#view.watch(picture ? this.#squares : []);
  }

  /** The layer over the picture, which moves with it. */
  get marks() {
    return find(".marks", this.#patch);
  }

  get hasUnseen() {
    return this.#view.unseen.size > 0;
  }

  /** Bring a part that has not been on the screen into view. Returns false if there is none. */
  showUnseen() {
    this.#view.look();
    if (!this.hasUnseen) return false;
    this.zoomBy(0);
    if (this.hasUnseen) this.#view.showMore();
    return true;
  }

  focus() {
    this.#lens.focus({ preventScroll: true });
  }

  /**
   * @param {number} factor
   * @param {Point} [about] It stays where it is on the screen.
   */
  zoomBy(factor, about = this.#cursor) {
    this.#view.look();
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const [x, y] = about.map((place, axis) => place + ((this.#centre[axis] - place) * this.zoom) / zoom);
    this.#centre = [x, y];
    this.zoom = zoom;
    this.#place();
    this.#view.look();
    this.#onChange();
  }

  /** Screen pixels to one of the patch's. At a zoom of 1, the whole patch fits. */
  get #scale() {
    return (this.zoom * Math.min(this.#lens.clientWidth, this.#lens.clientHeight)) / this.#side || 1;
  }

  #place() {
    const scale = this.#scale;
    const [left, top] = [this.#lens.clientWidth, this.#lens.clientHeight].map((length, axis) => {
      const half = Math.min(length / scale, this.#side) / 2;
      this.#centre[axis] = clamp(this.#centre[axis], half, this.#side - half);
      return length / 2 - this.#centre[axis] * scale;
    });
    Object.assign(this.#patch.style, { left: `${left}px`, top: `${top}px`, width: `${this.#side * scale}px` });
    pin(find(".crosshair", this.#patch), this.#cursor, this.#side);
  }

  /**
   * @param {Point} onScreen
   * @returns {Point}
   */
  #inPatch([x, y]) {
    const { left, top } = this.#patch.getBoundingClientRect();
    return [(x - left) / this.#scale, (y - top) / this.#scale];
  }

  /** @param {HTMLElement} lens */
  #listen(lens) {
    lens.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      lens.setPointerCapture(event.pointerId);
      this.#fingers.set(event.pointerId, [event.clientX, event.clientY]);
      this.#isTap = this.#fingers.size === 1;
    });
    lens.addEventListener("pointermove", (event) => this.#drag(event.pointerId, [event.clientX, event.clientY]));
    lens.addEventListener("pointerup", (event) => {
      const start = this.#fingers.get(event.pointerId);
      this.#fingers.delete(event.pointerId);
      if (start && this.#isTap) this.#tap(this.#inPatch(start));
    });
    lens.addEventListener("pointercancel", (event) => this.#fingers.delete(event.pointerId));
    lens.addEventListener("wheel", (event) => {
      event.preventDefault();
      // A pinch on a trackpad comes as small turns of the wheel, with Ctrl held.
      const turn = event.deltaY * (event.ctrlKey || event.deltaMode ? 4 : 1);
      this.zoomBy(2 ** (-turn / WHEEL_PX_TO_DOUBLE), this.#inPatch([event.clientX, event.clientY]));
    }, { passive: false });
    lens.addEventListener("keydown", (event) => this.#steer(event));
  }

  /** @param {Point} point */
  #tap(point) {
    if (point.some((place) => place < 0 || place >= this.#side)) return;
    this.#cursor = point;
    this.#place();
    this.#onTap([Math.floor(point[0]), Math.floor(point[1])]);
  }

  /**
   * @param {number} finger
   * @param {Point} to On the screen.
   */
  #drag(finger, to) {
    const from = this.#fingers.get(finger);
    if (!from || (this.#isTap && distance(from, to) < DRAG_PX)) return;
    this.#isTap = false;
    this.#fingers.set(finger, to);
    const other = [...this.#fingers].find(([id]) => id !== finger)?.[1];
    // Each finger pulls the patch half of its way, so the point between two stays between them.
    for (const axis of [0, 1]) this.#centre[axis] -= (to[axis] - from[axis]) / this.#scale / (other ? 2 : 1);
    this.#place();
    if (!other) return this.#view.look();
    const between = this.#inPatch([(to[0] + other[0]) / 2, (to[1] + other[1]) / 2]);
    this.zoomBy(distance(to, other) / Math.max(distance(from, other), 1), between);
  }

  /** @param {KeyboardEvent} event */
  #steer(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in ARROWS) {
      const step = ((event.shiftKey ? 4 : 1) * CURSOR_STEP) / this.zoom;
      [this.#lens.clientWidth, this.#lens.clientHeight].forEach((length, axis) => {
        const place = clamp(this.#cursor[axis] + ARROWS[event.key][axis] * step, 0, this.#side - 1);
        const leeway = length / this.#scale / 4;
        this.#cursor[axis] = place;
        this.#centre[axis] = clamp(this.#centre[axis], place - leeway, place + leeway);
      });
      this.#place();
      this.#view.look();
    } else if ([" ", "Enter"].includes(event.key)) {
      if (!event.repeat) this.#tap(this.#cursor);
    } else return;
    event.preventDefault();
  }
}

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/**
 * Centre an element on a point of the patch that holds it.
 * @param {HTMLElement} target
 * @param {Point} point
 * @param {number} side The patch's.
 */
export function pin(target, [x, y], side) {
  Object.assign(target.style, { left: `${(100 * x) / side}%`, top: `${(100 * y) / side}%` });
  return target;
}
