/** The eyepiece with its tools: a frame's patches are tapped one after another, then banked.
 *  It drives game/hunt.html and knows nothing of the network. */

import { element, find, icon } from "../dom.js";
import { wireControls } from "../game/controls.js";
import { inject, pulse, shake } from "../game/effects.js";
import { playSound } from "../game/sound.js";
import { distance, Eyepiece } from "./eyepiece.js";
import { tapMark, verdictMark } from "./marks.js";

/** @import { Picture } from "../game/pictures.js" */
/** @import { Point } from "./eyepiece.js" */
/** @import { Revealed } from "./marks.js" */
/** @typedef {{answers: Point[][], place?: number}} Marks Each patch's taps, and the patch in play. */
/** @typedef {(tap: Point) => Revealed | null} Coach Says at once what a tap hit. Null if nothing new. */

// The next patch appears at once, and an earlier press than this was meant for the one before.
const READING_MS = 900;
const SECOND_TAP_MS = 500;
const ON_A_MARK = 20; // In the patch's pixels at a zoom of 1. Closer in, neighbours can be told apart.
const ZOOM_STEP = 1.6;

export class HuntTable {
  /** @type {"waiting" | "playing" | "banked" | "review"} */
  #phase = "waiting";
  /** @type {Picture[]} */
  #pictures = [];
  /** @type {Point[][]} */
  #taps = [];
  #place = 0;
  /** @type {Coach | null} */
  #coach = null;
  /** @type {(marks: Marks) => void} */
  #onChange = () => {};
  /** @type {(taps: Point[][] | null) => void} */
  #finish = () => {};
  #settling = 0;
  #root;
  #bank;
  #eyepiece;
  #mostTaps;

  /**
   * @param {HTMLElement} root The page's `.game`.
   * @param {number} mostTaps On one patch.
   */
  constructor(root, mostTaps) {
    this.#root = root;
    this.#mostTaps = mostTaps;
    this.#bank = find(".bank", root);
    this.#eyepiece = new Eyepiece(find(".field", root), (point) => this.#tap(point), () => this.#render());
    const zoomIn = () => this.#eyepiece.zoomBy(ZOOM_STEP);
    const zoomOut = () => this.#eyepiece.zoomBy(1 / ZOOM_STEP);
    find(".zoom-in", root).addEventListener("click", zoomIn);
    find(".zoom-out", root).addEventListener("click", zoomOut);
    wireControls(root, {
      keys: { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: () => this.#eyepiece.zoomBy(0), n: () => this.#press() },
      undo: () => this.#undo(),
      bank: () => this.#press(),
      focus: () => this.#eyepiece.focus(),
    });
  }

  /**
   * Resolves with each patch's taps once the last is banked, or with null if they are withdrawn.
   * @param {Picture[]} pictures
   * @param {{marks?: Marks | null, onChange?: (marks: Marks) => void, coach?: Coach}} [options]
   * @returns {Promise<Point[][] | null>}
   */
  play(pictures, { marks, onChange = () => {}, coach } = {}) {
    this.#pictures = pictures;
    this.#onChange = onChange;
    this.#coach = coach ?? null;
    this.#phase = "playing";
    this.restore(marks ?? { answers: pictures.map(() => []) });
    if (!(/** @type {HTMLElement | null} */ (document.activeElement)?.closest(".game"))) this.#eyepiece.focus();
    return new Promise((resolve) => (this.#finish = resolve));
  }

  /** @param {Marks} marks Made earlier, or in another tab. */
  restore({ answers, place = 0 }) {
    this.#taps = answers.map((taps) => [...taps]);
    this.#turnTo(place);
  }

  /**
   * Show what was on the banked patch. Resolves when the player moves on.
   * @param {Revealed[]} revealed
   */
  async review(revealed) {
    this.#eyepiece.zoomBy(0);
    this.#eyepiece.marks.replaceChildren(...revealed.map((each) => verdictMark(each, this.#side)));
    this.#phase = "review";
    this.#hold(SECOND_TAP_MS);
    await new Promise((resolve) => (this.#finish = resolve));
  }

  sweep() {
    this.#phase = "waiting";
    this.#eyepiece.show(null);
    this.#render();
  }

  /** Take the frame in play away unanswered. */
  withdraw() {
    this.sweep();
    this.#finish(null);
  }

  /**
   * Put a line of feedback above the patch.
   * @param {"good" | "bad" | "warn" | "info"} tone
   * @param {string} symbol
   * @param {...(Node | string)} words
   */
  say(tone, symbol, ...words) {
    find(".feedback", this.#root).replaceChildren(element("p", tone, icon(symbol), ...words));
  }

  /**
   * @param {number} done
   * @param {number} total Patches in the round.
   */
  showProgress(done, total) {
    const trail = find(".trail", this.#root);
    trail.replaceChildren(...Array.from({ length: total }, (_, place) => element("i", place < done ? "done" : place === done ? "now" : "")));
    trail.setAttribute("aria-label", interpolate(gettext("Patch %(number)s of %(total)s"), { number: Math.min(done + 1, total), total }, true));
  }

  get #side() {
    return this.#pictures[0].width;
  }

  /** @param {number} place */
  #turnTo(place) {
    this.#place = place;
    this.#eyepiece.show(this.#pictures[place]);
    this.#eyepiece.marks.replaceChildren(...this.#taps[place].map((tap) => tapMark(tap, this.#side)));
    if (this.#pictures.length > 1) this.showProgress(place, this.#pictures.length);
    this.#hold(READING_MS);
  }

  /** @param {Point} point */
  #tap(point) {
    if (this.#phase !== "playing") return;
    const taps = this.#taps[this.#place];
    const marked = taps.findIndex((tap) => distance(tap, point) < ON_A_MARK / Math.sqrt(this.#eyepiece.zoom));
    if (marked >= 0 && !this.#coach) return this.#unmark(marked);
    if (taps.length >= this.#mostTaps) return shake(this.#bank);
    const revealed = this.#coach?.(point);
    if (revealed === null) return;
    const mark = revealed ? verdictMark(revealed, this.#side) : tapMark(point, this.#side);
    this.#eyepiece.marks.append(mark);
    if (revealed?.verdict === "false_alarm") {
      playSound("mistake");
    } else {
      inject(mark);
      playSound("catch", taps.length);
      pulse(find(".bank-count", this.#root));
      navigator.vibrate?.(8);
    }
    taps.push(point);
    this.#settling = 0;
    this.#changed();
  }

  /** @param {number} index */
  #unmark(index) {
    this.#taps[this.#place].splice(index, 1);
    this.#eyepiece.marks.children[index].remove();
    playSound("tick");
    this.#changed();
  }

  get #canUndo() {
    return this.#phase === "playing" && !this.#coach && this.#place + this.#taps[this.#place].length > 0;
  }

  /** With no tap left to take back, it goes back a patch. */
  #undo() {
    if (!this.#canUndo) return;
    const { length } = this.#taps[this.#place];
    if (length) return this.#unmark(length - 1);
    this.#turnTo(this.#place - 1);
    this.#changed();
  }

  get #canPress() {
    return !this.#settling && (this.#phase === "playing" || this.#phase === "review");
  }

  #press() {
    if (!this.#canPress) return;
    const isPlaying = this.#phase === "playing";
    if (isPlaying && this.#eyepiece.showUnseen()) return this.#hold(READING_MS);
    if (isPlaying && this.#place + 1 < this.#pictures.length) {
      playSound("slide");
      this.#turnTo(this.#place + 1);
      return this.#changed();
    }
    playSound(isPlaying ? "bank" : "slide");
    this.#phase = "banked";
    this.#render();
    this.#finish(this.#taps);
  }

  /** @param {number} milliseconds For which the button takes no press. */
  #hold(milliseconds) {
    const timer = setTimeout(() => {
      if (this.#settling === timer) this.#settling = 0;
      this.#render();
    }, milliseconds);
    this.#settling = timer;
    this.#bank.style.setProperty("--hold", `${milliseconds}ms`);
    this.#render();
  }

  #changed() {
    this.#onChange({ answers: this.#taps, place: this.#place });
    this.#render();
  }

  #render() {
    const root = this.#root;
    root.dataset.phase = this.#phase;
    root.toggleAttribute("data-more", this.#eyepiece.hasUnseen && !this.#settling);
    root.toggleAttribute("data-last", this.#pictures.length > 1 && this.#place === this.#pictures.length - 1);
    find(".undo", root).setAttribute("aria-disabled", String(!this.#canUndo));
    find(".zoom-out", root).setAttribute("aria-disabled", String(this.#eyepiece.zoom === 1));
    this.#bank.setAttribute("aria-disabled", String(!this.#canPress));
    find(".bank-count", root).textContent = String(this.#taps[this.#place]?.length ?? 0);
  }
}
