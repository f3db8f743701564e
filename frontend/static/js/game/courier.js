/** Carries frames and answers over a connection that may drop at any moment. */

import { ApiError, post, request as call } from "../api.js";
import { decodeSheet, loadSheet } from "./pictures.js";

/** @import { Answer } from "./answers.js" */
/** @import { Picture } from "./pictures.js" */
/** @import { SavedAnswers } from "./saved.js" */
/** @typedef {"gate" | "play" | "practice" | "exam"} Mode */
/** @typedef {{id: string, mode: Mode, question?: string, image: string, size: number, columns: number, tile: number, jpeg?: string}} Deal */
/** @typedef {{deal: Deal, pictures: Picture[]}} Frame */

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 8000;
// Where a picture takes longer than this to arrive, a frame's result must not wait for one.
const QUICK_MS = 600;

export class Courier {
  /** Answers go one at a time, in the order that they were banked. */
  #deliveries = Promise.resolve();
  /** @type {Set<() => void>} */
  #sleepers = new Set();
  #failing = 0;
  /** @type {Map<string, Promise<any>>} Banked frames on their way. */
  #carrying = new Map();
  /** @type {Set<string>} Frames whose marks wait their turn. */
  #marksOwed = new Set();
  /** @type {Deal | null} What the server dealt in its reply to the last answer. */
  #dealtAhead = null;
  #isQuick = true;
  #saved;
  /** @type {(connected: boolean) => void} */
  onConnection = () => {};

  /** @param {SavedAnswers} saved */
  constructor(saved) {
    this.#saved = saved;
    window.addEventListener("online", () => this.retryNow());
  }

  /** Send what earlier pages left on the device. Resolves with whether a frame was banked by it. */
  async sendUnsent() {
    const unsent = this.#saved.unsent();
    for (const [id, { state, answers }] of unsent) {
      if (state === "banked") void this.deliver(id, answers);
      else this.keepMarks(id);
    }
    await this.#deliveries;
    return unsent.some(([id]) => this.#saved.read(id)?.state === "sent");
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
   * @param {string} [question]
   * @returns {Promise<Frame>}
   */
  async fetchFrame(mode, holding, question) {
    const deal = await this.ask(async () => {
      const ahead = this.#dealtAhead;
      this.#dealtAhead = null;
      return ahead && !holding.includes(ahead.id) ? ahead : post("/api/v1/frames/", { mode, holding, question });
    });
    return this.load({ ...deal, question });
  }

  /**
   * @param {Deal} deal
   * @returns {Promise<Frame>}
   */
  async load(deal) {
    if (deal.jpeg) {
      const { jpeg, ...rest } = deal; // The rest is saved on the device with every mark.
      return decodeSheet(rest, jpeg).then((pictures) => ({ deal: rest, pictures }), () => this.load(rest));
    }
    return { deal, pictures: await this.#persist(() => this.#timed(() => loadSheet(deal))) };
  }

  /**
   * Resolves with the frame's result, or with the server's refusal.
   * @param {string} id
   * @param {Answer[]} answers In the hunt, each patch's taps.
   * @param {string[]} [holding] With these, the same request deals the frame for `fetchFrame`.
   * @returns {Promise<any | ApiError>}
   */
  deliver(id, answers, holding) {
    if (!this.#saved.isBanked(id)) this.#saved.write(id, { answers }, "banked");
    // An exam's page banks nothing after its clock has run out, however late this arrives.
    const send = async () => {
      const next = holding && { holding, with_jpeg: this.#isQuick };
      const given = Array.isArray(answers[0]) ? { taps: answers } : { answers };
      const request = () => post(`/api/v1/frames/${id}/answer/`, { ...given, in_time: true, next });
      const result = await (next?.with_jpeg ? this.#timed(request) : request());
      this.#dealtAhead = result.next ?? null;
      this.#saved.write(id, { answers }, "sent");
      return result;
    };
    const outcome = this.#carrying.get(id) ?? this.#inTurn(id, send).finally(() => this.#carrying.delete(id));
    this.#carrying.set(id, outcome);
    return outcome;
  }

  /**
   * Give the server an exam frame's latest marks, which count if time runs out on them.
   * @param {string} id
   */
  keepMarks(id) {
    if (this.#marksOwed.has(id)) return;
    this.#marksOwed.add(id);
    void this.#inTurn(id, async () => {
      this.#marksOwed.delete(id);
      const entry = this.#saved.read(id);
      if (entry?.state !== "open") return;
      const answers = entry.standing ?? entry.answers;
      const { banked } = await call("PUT", `/api/v1/frames/${id}/marks/`, { answers });
      if (banked) this.#saved.write(id, { answers }, "sent");
    });
  }

  retryNow() {
    for (const wake of this.#sleepers) wake();
  }

  /**
   * Resolves with what `send` gives, or with the server's refusal.
   * @param {string} id
   * @param {() => Promise<any>} send
   */
  #inTurn(id, send) {
    const outcome = this.#deliveries
      .then(() => this.#persist(send))
      .catch((refusal) => {
        // A player who was signed out can sign in again, and the answers are sent then.
        if (refusal instanceof ApiError && !refusal.signedOut) this.#saved.forget(id);
        return refusal;
      });
    this.#deliveries = outcome;
    return outcome;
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

  /**
   * @template T
   * @param {() => Promise<T>} request One that brings a picture.
   */
  async #timed(request) {
    const began = performance.now();
    const reply = await request();
    this.#isQuick = performance.now() - began < QUICK_MS;
    return reply;
  }

  /** @param {number} change */
  #countFailing(change) {
    this.#failing += change;
    this.onConnection(this.#failing === 0);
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
