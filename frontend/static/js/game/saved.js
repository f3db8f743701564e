/** Answers kept on the device until the server has them. Every tab sees the same ones. */

/** @import { Deal } from "./courier.js" */
/** @import { Marks } from "./table.js" */
/** @typedef {Marks & {state: "open" | "banked" | "sent", at: number, deal?: Deal}} Entry */

const HOUR = 3_600_000;
// A sent frame is remembered so that another tab skips it. A banked one is kept until it is sent.
const LIFETIME = { sent: HOUR, open: 7 * 24 * HOUR, banked: Infinity };

export class SavedAnswers {
  #prefix;

  /** @param {string} player Keeps apart the answers of people who share a phone. */
  constructor(player) {
    this.#prefix = `ringhunt:${player}:frame:`;
    for (const [id, { state, at }] of this.#entries()) {
      if (Date.now() - at > LIFETIME[state]) this.forget(id);
    }
  }

  /**
   * @param {string} id
   * @returns {Entry | null}
   */
  read(id) {
    return JSON.parse(localStorage.getItem(this.#prefix + id) ?? "null");
  }

  /**
   * @param {string} id
   * @param {Marks} marks
   * @param {Entry["state"]} state
   * @param {Deal} [deal]
   */
  write(id, marks, state, deal) {
    localStorage.setItem(this.#prefix + id, JSON.stringify({ ...marks, state, at: Date.now(), deal }));
  }

  /** @param {string} id */
  forget(id) {
    localStorage.removeItem(this.#prefix + id);
  }

  /**
   * A frame that was marked and then left.
   * @param {Deal["mode"]} mode
   * @param {string} [question]
   */
  unfinished(mode, question) {
    return this.#entries().find(([, { state, deal }]) => state === "open" && deal?.mode === mode && deal.question === question)?.[1].deal;
  }

  /** @param {string} id */
  isBanked(id) {
    return (this.read(id)?.state ?? "open") !== "open";
  }

  /** Banked frames that the server has not confirmed, and marked frames of an exam. Oldest first. */
  unsent() {
    return this.#entries()
      .filter(([, { state, deal }]) => state === "banked" || (state === "open" && deal?.mode === "exam"))
      .sort(([, a], [, b]) => a.at - b.at);
  }

  /** @param {(id: string, entry: Entry) => void} listener Hears of changes made by other tabs. */
  watch(listener) {
    window.addEventListener("storage", ({ key, newValue }) => {
      if (key?.startsWith(this.#prefix) && newValue) {
        listener(key.slice(this.#prefix.length), JSON.parse(newValue));
      }
    });
  }

  /** @returns {[string, Entry][]} */
  #entries() {
    return Object.entries(localStorage)
      .filter(([key]) => key.startsWith(this.#prefix))
      .map(([key, value]) => [key.slice(this.#prefix.length), JSON.parse(value)]);
  }
}
