/** The board with its tools: one frame at a time is marked, banked and, if it teaches, reviewed.
 *  It drives game/table_page.html and knows nothing of the network. */

import { element, find, icon } from "../dom.js";
import { ANSWERS, BLANK, CLASSES, judge } from "./answers.js";
import { Board } from "./board.js";
import { wireControls } from "./controls.js";
import { collect, inject } from "./effects.js";
import { closeMagnifier, magnify } from "./magnifier.js";
import { enlarge } from "./pictures.js";
import { playSound } from "./sound.js";
import { View } from "./view.js";

/** @import { Answer, Truth, Verdict } from "./answers.js" */
/** @import { Picture } from "./pictures.js" */
/** @typedef {string} Tool "syringe", "unsure", "magnifier", or a class's number, which is its brush. */
/** @typedef {{index: number, before: Answer, isJoined?: boolean}} Step A joined one is undone with the one before it. */
/**
 * @typedef {object} Marks The work done on a frame that is not yet banked.
 * @property {Answer[]} answers
 * @property {Step[]} [history] For Undo.
 * @property {Answer[]} [standing] The answers if it had to be banked now.
 */

// The next frame appears at once, and nobody reads one this fast: an earlier press was meant for
// the frame before. Marking a cell ends the wait, since it shows that the player has looked.
const READING_MS = 2000;
// The same button goes on from a frame's labels, and from the first part of a board that scrolls.
const SECOND_TAP_MS = 800;
const LOUPE_SIDE = 384;
const LOUPE_DELAY_MS = 30;

export class Table {
  /** @type {"waiting" | "playing" | "banked" | "review"} */
  #phase = "waiting";
  /** @type {Tool} The one that stays in the hand. */
  #brush = CLASSES.length ? "0" : "syringe";
  /** @type {Tool} */
  #tool = this.#brush;
  /** @type {Picture[]} */
  #pictures = [];
  /** @type {Answer[]} */
  #answers = [];
  /** @type {(Verdict | null)[]} */
  #verdicts = [];
  /** @type {Step[]} */
  #history = [];
  /** @type {(marks: Marks) => void} */
  #onChange = () => {};
  /** @type {(answers: Answer[] | null) => void} */
  #finish = () => {};
  /** @type {(index: number) => void} */
  #explain = () => {};
  #settling = 0;
  #isJustDealt = false;
  #previewing = 0;
  #root;
  #board;
  #view;
  #bank;

  /** @param {HTMLElement} root The page's `.game`. */
  constructor(root) {
    this.#root = root;
    this.#bank = find(".bank", root);
    this.#board = new Board(find(".board", root), {
      pick: (index) => this.#use(this.#tool, index),
      inspect: (index) => this.#use("magnifier", index),
      point: (index) => this.#preview(index),
    });
    wireControls(root, {
      choose: (tool) => this.#choose(tool),
      keys: {
        c: () => this.#use("unsure", this.#board.cursor),
        m: () => this.#use("magnifier", this.#board.cursor),
        r: () => this.#paintRest(),
      },
      paint: (answer) => this.#paintAndMoveOn(answer),
      undo: () => this.#undo(),
      bank: () => this.#press(),
      focus: () => this.#board.focus(),
    });
    root.querySelector(".rest")?.addEventListener("click", () => this.#paintRest());
    this.#view = new View(find(".field", root), () => {
      root.toggleAttribute("data-more", this.#view.unseen.size > 0);
    });
  }

  /**
   * Deal a frame. Resolves with the answers once it is banked, or with null if it is withdrawn.
   * @param {Picture[]} pictures
   * @param {{marks?: Marks | null, onChange?: (marks: Marks) => void}} [progress]
   * @returns {Promise<Answer[] | null>}
   */
  play(pictures, { marks, onChange = () => {} } = {}) {
    this.#deal(pictures);
    this.#onChange = onChange;
    this.restore(marks ?? { answers: pictures.map(() => BLANK) });
    return this.#waitForPress("playing");
  }

  /**
   * Show labels on the banked frame. Resolves when the player moves on.
   * @param {Truth[]} truths
   * @param {(index: number) => void} [explain] For a cell that is chosen. By default it is magnified.
   */
  async review(truths, explain = (index) => this.#magnify(index)) {
    this.#explain = explain;
    this.#verdicts = truths.map((truth, index) => judge(this.#answers[index], truth));
    this.#verdicts.forEach((verdict, index) => verdict && this.#board.reveal(index, verdict));
    const mistake = this.#board.cells.find((_, index) => this.#verdicts[index]?.mistake);
    mistake?.scrollIntoView({ block: "nearest" });
    if (mistake) playSound("mistake");
    await this.#waitForPress("review");
  }

  /** Send the banked frame's cells on their way, and leave the board empty. */
  sweep() {
    collect(this.#board.cells, this.#bank);
    this.#deal([]);
    this.#enter("waiting");
  }

  /** @param {Marks} marks Made earlier, or in another tab. */
  restore({ answers, history = [] }) {
    this.#answers = [...answers];
    this.#history = [...history];
    answers.forEach((answer, index) => this.#board.mark(index, answer));
    this.#render();
  }

  /** Bank the frame in play as it stands, unless it has only just appeared. */
  bankNow() {
    if (this.#phase !== "playing") return;
    if (this.#isJustDealt) return this.withdraw();
    this.#enter("banked");
    this.#finish(this.#standing);
  }

  /** Take the frame in play away unanswered. */
  withdraw() {
    this.#deal([]);
    this.#enter("waiting");
    this.#finish(null);
  }

  /**
   * Put a line of feedback above the board.
   * @param {"good" | "bad" | "warn" | "info"} tone
   * @param {string} symbol
   * @param {...(Node | string)} words
   */
  say(tone, symbol, ...words) {
    find(".feedback", this.#root).replaceChildren(element("p", tone, icon(symbol), ...words));
  }

  /** @param {Picture[]} pictures */
  #deal(pictures) {
    closeMagnifier();
    this.#pictures = pictures;
    // Measured before the board changes, the field needs no extra layout.
    this.#view.fit(pictures.length, CLASSES.length ? pictures[0]?.width : 0);
    // Focus is nowhere when a game begins, and after a deal has removed the focused cell.
    const isAdrift = !(/** @type {HTMLElement | null} */ (document.activeElement)?.offsetParent);
    this.#verdicts = [];
    this.#tool = this.#brush;
    this.#board.deal(pictures);
    this.#view.watch(this.#board.cells);
    if (isAdrift) this.#board.focus();
  }

  /**
   * @param {"playing" | "review"} phase
   * @returns {Promise<Answer[] | null>}
   */
  #waitForPress(phase) {
    this.#isJustDealt = phase === "playing";
    this.#hold(phase === "playing" ? READING_MS : SECOND_TAP_MS);
    this.#enter(phase);
    return new Promise((resolve) => (this.#finish = resolve));
  }

  /** @param {number} milliseconds For which the button takes no press. */
  #hold(milliseconds) {
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#settle(), milliseconds);
    this.#bank.style.setProperty("--hold", `${milliseconds}ms`);
  }

  #settle() {
    this.#settling = 0;
    this.#isJustDealt = false;
    this.#render();
  }

  /** A cell that was never on the screen is not called healthy. */
  get #standing() {
    this.#view.look();
    return this.#answers.map((answer, index) => (!answer || (answer === BLANK && this.#view.unseen.has(index)) ? "unsure" : answer));
  }

  get #canPress() {
    return !this.#settling && (this.#phase === "playing" || this.#phase === "review");
  }

  #press() {
    if (!this.#canPress) return;
    this.#view.look();
    if (this.#phase === "playing" && this.#view.unseen.size) {
      this.#view.showMore();
      this.#hold(SECOND_TAP_MS);
      return this.#render();
    }
    if (this.#phase === "playing" && this.#answers.includes("")) {
      this.say("warn", "alert", gettext("Give each picture a class, or choose “Can’t tell”."));
      return this.#board.focus(this.#answers.indexOf(""));
    }
    playSound(this.#phase === "playing" ? "bank" : "tick");
    this.#enter("banked");
    this.#finish(this.#answers);
  }

  /** @param {Tool} tool */
  #choose(tool) {
    if (this.#phase !== "playing") return;
    if (tool in CLASSES) this.#brush = tool;
    this.#tool = tool === this.#tool ? this.#brush : tool;
    this.#render();
  }

  /**
   * @param {Tool} tool
   * @param {number} index
   */
  #use(tool, index) {
    if (this.#phase === "review") this.#explain(index);
    if (this.#phase !== "playing") return;
    // The other tools are for one cell, so that a player never taps on with the wrong one.
    this.#choose(this.#brush);
    if (tool === "magnifier") return this.#magnify(index);
    const answer = tool === "syringe" ? "infected" : tool;
    this.#answer(index, this.#answers[index] === answer ? BLANK : answer);
  }

  /** @param {Answer} answer A class. */
  #paintAndMoveOn(answer) {
    if (this.#phase !== "playing") return;
    this.#choose(answer);
    this.#answer(this.#board.cursor, answer);
    const next = this.#answers.indexOf("", this.#board.cursor);
    this.#board.focus(next < 0 ? this.#answers.indexOf("") : next);
  }

  /** Give the brush's class to each picture that has none, and that has been on the screen. */
  #paintRest() {
    if (this.#phase !== "playing" || this.#isJustDealt) return;
    this.#view.look();
    const rest = [...this.#answers.keys()].filter((index) => !this.#answers[index] && !this.#view.unseen.has(index));
    rest.forEach((index, place) => this.#answer(index, this.#brush, place > 0));
  }

  /**
   * A wide screen always shows the cell under the pointer enlarged. That can wait for the board.
   * @param {number} index
   */
  #preview(index) {
    clearTimeout(this.#previewing);
    this.#previewing = setTimeout(() => {
      const loupe = find(".loupe", this.#root);
      const picture = this.#pictures[index];
      if (picture && loupe.offsetParent) loupe.replaceChildren(enlarge(picture, LOUPE_SIDE));
    }, LOUPE_DELAY_MS);
  }

  /** @param {number} first */
  #magnify(first) {
    magnify(
      {
        pictures: this.#pictures,
        remark: (index) => {
          const answer = this.#answers[index];
          return this.#verdicts[index]?.label ?? (answer === BLANK ? "" : ANSWERS[answer].label);
        },
        answer: this.#phase === "playing" ? (index, answer) => this.#answer(index, answer) : null,
        leave: (index) => this.#board.focus(index),
      },
      first,
    );
  }

  /**
   * @param {number} index
   * @param {Answer} answer
   * @param {boolean} [isJoined]
   */
  #answer(index, answer, isJoined = false) {
    if (answer === this.#answers[index]) return;
    this.#history.push({ index, before: this.#answers[index], isJoined });
    if (answer === "infected") inject(this.#board.cells[index]);
    if (!isJoined) playSound(answer === "infected" ? "syringe" : "tick");
    this.#set(index, answer);
  }

  #undo() {
    const last = this.#phase === "playing" && this.#history.pop();
    if (!last) return;
    this.#set(last.index, last.before);
    if (last.isJoined) this.#undo();
    else playSound("tick");
  }

  /**
   * @param {number} index
   * @param {Answer} answer
   */
  #set(index, answer) {
    this.#answers[index] = answer;
    this.#board.mark(index, answer);
    this.#onChange({ answers: this.#answers, history: this.#history, standing: this.#standing });
    this.#settle();
  }

  /** @param {"waiting" | "playing" | "banked" | "review"} phase */
  #enter(phase) {
    this.#phase = phase;
    this.#render();
  }

  #render() {
    const playing = this.#phase === "playing";
    this.#root.dataset.phase = this.#phase;
    this.#root.dataset.holding = this.#tool === this.#brush ? "brush" : this.#tool;
    for (const tool of this.#root.querySelectorAll("[data-tool]")) {
      tool.setAttribute("aria-pressed", String(tool.getAttribute("data-tool") === this.#tool));
      tool.setAttribute("aria-disabled", String(!playing));
    }
    find(".undo", this.#root).setAttribute("aria-disabled", String(!playing || !this.#history.length));
    this.#bank.setAttribute("aria-disabled", String(!this.#canPress));
    const blank = this.#answers.filter((answer) => answer === BLANK).length;
    this.#root.querySelector(".rest")?.setAttribute("aria-disabled", String(!playing || !blank || this.#isJustDealt));
    const count = CLASSES.length ? `${this.#answers.length - blank}/${this.#answers.length}` : blank;
    find(".bank-count", this.#root).textContent = String(count);
  }
}
