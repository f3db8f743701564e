/** Saving the choices made on a board of cells. Each shows at once and is saved behind it. */

import { find } from "../dom.js";
import { refresh } from "../live.js";
import { canRetry, changesIn, explain, waitToRetry } from "./reviews.js";

/**
 * @template Choice
 * @typedef {object} Board
 * @property {HTMLElement[]} cells Each has its `data-cell`, `data-version` and `data-state`.
 * @property {(choices: Map<HTMLElement, Choice | null>) => Promise<void>} send
 * @property {(cell: HTMLElement, choice: Choice | null) => void} show
 * @property {(state: string | undefined) => Choice | null} choiceOf From a `data-state`.
 * @property {() => void} render
 */

/** @template Choice */
export class Saver {
  /** @type {Map<HTMLElement, Choice | null>} */
  unsaved = new Map();
  /** @type {Map<HTMLElement, { mine: Choice | null, theirs: string }>} Choices that conflict with a colleague's. */
  contested = new Map();
  isSaving = false;

  /** @param {Board<Choice>} board */
  constructor(board) {
    this.board = board;
    find("#keep-theirs").addEventListener("click", () => {
      this.contested.clear();
      this.render();
    });
    find("#use-mine").addEventListener("click", () => {
      for (const [cell, { mine }] of this.contested) this.choose([cell], mine);
    });
    addEventListener("beforeunload", (event) => this.unsaved.size && event.preventDefault());
  }

  /** Whether the server has all that the board shows. */
  get isSettled() {
    return !this.isSaving && !this.contested.size;
  }

  /**
   * @param {HTMLElement[]} cells
   * @param {Choice | null} choice Null takes one back.
   */
  choose(cells, choice) {
    for (const cell of cells) {
      this.contested.delete(cell);
      if (cell.inert) continue;
      this.board.show(cell, choice);
      this.unsaved.set(cell, choice);
    }
    if (!this.isSaving) this.save();
    this.render();
  }

  async save() {
    const { unsaved } = this;
    this.isSaving = true;
    say(gettext("Saving…"));
    // A try that got no answer may have been saved. It is repeated as it was, to learn the versions.
    let unanswered = null;
    while (unsaved.size) {
      /** @type {Map<HTMLElement, Choice | null>} */
      const sent = unanswered ?? new Map(unsaved);
      unanswered = null;
      try {
        await this.board.send(sent);
        for (const [cell, choice] of sent) if (unsaved.get(cell) === choice) unsaved.delete(cell);
      } catch (error) {
        if (changesIn(error).length) {
          for (const change of changesIn(error)) this.giveWay(change);
        } else if (canRetry(error)) {
          unanswered = sent;
          await waitToRetry(error, (text) => say(text, true));
        } else {
          say(explain(error), true);
          unsaved.clear(); // The slide has gone. `isSaving` stays, so that nothing offers to sign it.
          return;
        }
      }
      if (!unsaved.size) await refresh();
    }
    this.isSaving = false;
    say(this.contested.size ? "" : gettext("Saved"));
    this.render();
  }

  /**
   * Show the choice that a colleague made first, and hold this page's own until its author decides.
   * @param {import("./reviews.js").Change} change
   */
  giveWay({ name, value, text, version }) {
    const cell = find(`#board [data-cell="${name}"]`);
    const mine = this.unsaved.get(cell) ?? null;
    if (mine !== value) this.contested.set(cell, { mine, theirs: text });
    this.unsaved.delete(cell);
    cell.dataset.version = version;
    this.board.show(cell, value);
  }

  /**
   * Show what colleagues have made of these cells. The cells keep their places.
   * @param {Document} page
   */
  catchUp(page) {
    if (this.unsaved.size) return; // The page may be older than this one's own saves.
    let changed = 0;
    for (const cell of this.board.cells) {
      const fresh = page.querySelector(`#board [data-cell="${cell.dataset.cell}"]`);
      // One that has left the board keeps its place, so that no other cell moves.
      if (page.querySelector("#board")) cell.inert = !fresh;
      if (!(fresh instanceof HTMLElement) || fresh.dataset.version === cell.dataset.version) continue;
      cell.dataset.version = fresh.dataset.version;
      this.board.show(cell, this.board.choiceOf(fresh.dataset.state));
      changed++;
    }
    const words = ngettext("A colleague reviewed one of these cells.", "A colleague reviewed %(changed)s of these cells.", changed);
    if (changed) say(interpolate(words, { changed }, true));
    this.render();
  }

  render() {
    for (const cell of this.board.cells) cell.classList.toggle("contested", this.contested.has(cell));
    const count = this.contested.size;
    const theirs = [...new Set([...this.contested.values()].map((each) => each.theirs))].join("; ");
    const words = ngettext(
      "Your choice for the outlined cell is not saved. It changed first: %(theirs)s.",
      "Your choices for the %(count)s outlined cells are not saved. They changed first: %(theirs)s.",
      count,
    );
    find("#contested p").textContent = count ? interpolate(words, { count, theirs }, true) : "";
    find("#contested").hidden = !count;
    find("#use-mine").hidden = [...this.contested.keys()].every((cell) => cell.inert);
    this.board.render();
  }
}

/**
 * @param {string} text
 * @param {boolean} [isTrouble]
 */
function say(text, isTrouble = false) {
  const status = find("#saving");
  status.textContent = text;
  status.className = isTrouble ? "message bad small" : "muted small";
}
