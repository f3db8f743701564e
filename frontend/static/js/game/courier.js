/** Carries frames and answers over a connection that may drop at any moment. */

import { ApiError, post } from "../api.js";
import { loadSheet } from "./pictures.js";

/** @import { Answer } from "./answers.js" */
/** @import { Picture } from "./pictures.js" */
/** @import { SavedAnswers } from "./saved.js" */
/** @typedef {"gate" | "play" | "practice" | "exam"} Mode */
/** @typedef {{id: string, mode: Mode, image: string, size: number, columns: number, tile: number}} Deal */
/** @typedef {{deal: Deal, pictures: Picture[]}} Frame */

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 8000;

export class Courier {
  /** Answers go one at a time, in the order that they were banked. */
  #deliveries = Promise.resolve();
  /** @type {Set<() => void>} */
  #sleepers = new Set();
  #failing = 0;
  #saved;
  #onConnection;

  /**
   * Starts by sending whatever an earlier visit left unsent.
   * @param {SavedAnswers} saved
   * @param {(connected: boolean) => void} onConnection
   */
  constructor(saved, onConnection) {
    this.#saved = saved;
    this.#onConnection = onConnection;
    window.addEventListener("online", () => this.retryNow());
    for (const [id, { answers }] of saved.unsent()) void this.deliver(id, answers);
  }

  /**
   * Run a request once the banked answers are in, and again until the server answers or refuses.
   * @template T
   * @param {() => Promise<T>} request
   */
  async ask(request) {
    await this.#deliveries;
    return this.#persist(request);
  }

  /**
   * A frame with its picture loaded.
   * @param {Mode} mode
   * @param {string[]} holding The frames already on this device.
   * @returns {Promise<Frame>}
   */
  async fetchFrame(mode, holding) {
    return this.load(await this.ask(() => post("/api/v1/frames/", { mode, holding })));
  }

  /**
   * @param {Deal} deal
   * @returns {Promise<Frame>}
   */
  async load(deal) {
    return { deal, pictures: await this.#persist(() => loadSheet(deal)) };
  }

  /**
   * Resolves with the frame's result, or with the server's refusal.
   * @param {string} id
   * @param {Answer[]} answers
   * @returns {Promise<any | ApiError>}
   */
  deliver(id, answers) {
    if (!this.#saved.isBanked(id)) this.#saved.write(id, answers, "banked");
    const outcome = this.#deliveries
      .then(() => this.#persist(() => post(`/api/v1/frames/${id}/answer/`, { answers })))
      .catch((refusal) => refusal);
    this.#deliveries = outcome.then((reply) => {
      if (!(reply instanceof ApiError)) this.#saved.write(id, answers, "sent");
      // A player who was signed out can sign in again, and the answers are sent then.
      else if (!reply.signedOut) this.#saved.forget(id);
    });
    return outcome;
  }

  retryNow() {
    for (const wake of this.#sleepers) wake();
  }

  /**
   * @template T
   * @param {() => Promise<T>} request
   * @returns {Promise<T>}
   */
  async #persist(request) {
    let failed = false;
    try {
      for (let pause = FIRST_RETRY_MS; ; pause = Math.min(2 * pause, LONGEST_RETRY_MS)) {
        try {
          return await request();
        } catch (error) {
          if (!(error instanceof ApiError && error.temporary)) throw error;
        }
        if (!failed) this.#countFailing(+1);
        failed = true;
        await this.#sleep(pause);
      }
    } finally {
      if (failed) this.#countFailing(-1);
    }
  }

  /** @param {number} change */
  #countFailing(change) {
    this.#failing += change;
    this.#onConnection(this.#failing === 0);
  }

  /** @param {number} milliseconds */
  #sleep(milliseconds) {
    return new Promise((resolve) => {
      const wake = () => resolve(this.#sleepers.delete(wake));
      this.#sleepers.add(wake);
      setTimeout(wake, milliseconds);
    });
  }
}
