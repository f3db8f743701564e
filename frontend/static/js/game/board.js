/** A grid of cells that answers to touch, mouse and arrow keys. It knows no rules. */

import { element, icon } from "../dom.js";
import { ANSWERS, BLANK, CLASSES } from "./answers.js";

/** @import { Answer, Verdict } from "./answers.js" */
/** @import { Picture } from "./pictures.js" */

// iOS sends no contextmenu event for a long press, so it is timed here.
const LONG_PRESS_MS = 450;

export class Board {
  /** @type {HTMLButtonElement[]} */
  cells = [];
  /** The cell that the keyboard is on. */
  cursor = 0;
  #root;
  #handlers;

  /**
   * @param {HTMLElement} root
   * @param {object} handlers
   * @param {(index: number) => void} handlers.pick A tap, a click, Space or Enter.
   * @param {(index: number) => void} [handlers.inspect] A long press or a right click.
   * @param {(index: number) => void} [handlers.point] The mouse or the cursor has arrived.
   */
  constructor(root, handlers) {
    this.#root = root;
    this.#handlers = handlers;
    root.addEventListener("keydown", (event) => this.#moveCursor(event));
  }

  /** @param {Picture[]} pictures */
  deal(pictures) {
    const hadFocus = this.#root.contains(document.activeElement);
    this.cells = pictures.map((picture, index) => this.#makeCell(picture, index));
    this.#root.replaceChildren(...this.cells);
    this.#placeCursor(0);
    if (hadFocus) this.focus();
  }

  /** @param {number} [index] */
  focus(index = this.cursor) {
    this.cells[index]?.focus();
  }

  /**
   * @param {number} index
   * @param {Answer} answer
   */
  mark(index, answer) {
    const cell = this.cells[index];
    const marked = answer !== BLANK;
    cell.dataset.answer = answer;
    cell.setAttribute("aria-pressed", String(marked));
    cell.setAttribute("aria-label", cellName(index, marked ? ANSWERS[answer].label : ""));
    cell.querySelector(".cell-mark")?.remove();
    if (!marked) return;
    const { label, icon: symbol } = ANSWERS[answer];
    cell.append(symbol ? element("span", "cell-mark", icon(symbol)) : element("span", "cell-mark named", label));
  }

  /**
   * @param {number} index
   * @param {Verdict} verdict
   */
  reveal(index, { label, short = label, icon: symbol, tone }) {
    const cell = this.cells[index];
    cell.classList.add("revealed", tone);
    cell.setAttribute("aria-label", cellName(index, label));
    cell.querySelector(".cell-mark, .cell-verdict")?.remove();
    cell.append(element("span", "cell-verdict", icon(symbol), element("span", "", short)));
  }

  /**
   * @param {Picture} picture
   * @param {number} index
   */
  #makeCell(picture, index) {
    const cell = element("button", "cell", picture);
    cell.type = "button";
    cell.setAttribute("aria-label", cellName(index, ""));
    cell.addEventListener("focus", () => this.#placeCursor(index));
    cell.addEventListener("pointerenter", () => this.#handlers.point?.(index));
    const { pick, inspect } = this.#handlers;
    if (inspect) onLongPress(cell, () => inspect(index));
    cell.addEventListener("click", () => pick(index));
    return cell;
  }

  /** @param {number} index */
  #placeCursor(index) {
    this.cursor = index;
    this.cells.forEach((cell, place) => (cell.tabIndex = place === index ? 0 : -1));
    if (this.cells.length) this.#handlers.point?.(index);
  }

  /** @param {KeyboardEvent} event */
  #moveCursor(event) {
    const columns = this.cells.filter((cell) => cell.offsetTop === this.cells[0].offsetTop).length;
    const target = {
      ArrowLeft: this.cursor - 1,
      ArrowRight: this.cursor + 1,
      ArrowUp: this.cursor - columns,
      ArrowDown: this.cursor + columns,
      Home: 0,
      End: this.cells.length - 1,
    }[event.key];
    if (target === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.focus(target);
  }
}

/**
 * @param {number} index
 * @param {string} remark
 */
export function cellName(index, remark) {
  const name = interpolate(CLASSES.length ? gettext("Picture %(number)s") : gettext("Cell %(number)s"), { number: index + 1 }, true);
  return remark ? `${name}, ${remark}` : name;
}

/**
 * @param {HTMLElement} target
 * @param {() => void} action
 */
function onLongPress(target, action) {
  let timer = 0;
  let fired = false;
  const fire = () => {
    clearTimeout(timer);
    fired = true;
    action();
  };
  target.addEventListener("pointerdown", (event) => {
    fired = false;
    if (event.pointerType !== "mouse") timer = setTimeout(fire, LONG_PRESS_MS);
  });
  for (const end of ["pointerup", "pointercancel", "pointerleave"]) {
    target.addEventListener(end, () => clearTimeout(timer));
  }
  target.addEventListener("contextmenu", (event) => {
    event.preventDefault();
    fire();
  });
  // Lifting the finger must not also tap whatever has opened under it.
  target.addEventListener("touchend", (event) => fired && event.cancelable && event.preventDefault());
}
