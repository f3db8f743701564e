/** Frame after frame in one mode, with the next always loaded behind the one in play. */

import { ApiError } from "../api.js";
import { find } from "../dom.js";
import { courier, saved } from "./outbox.js";
import { showScreen } from "./screens.js";

/** @import { Frame, Mode } from "./courier.js" */
/** @typedef {Frame & {address: string, answers: any[], result: Promise<any | ApiError>}} Banked */

/** @template {Pick<import("./table.js").Table, "withdraw" | "sweep"> & {play: Function, restore: Function}} Table */
export class Session {
  #root = find(".game");
  courier = courier;
  /** @type {Promise<Frame | null> | null} */
  #upcoming = null;
  /** @type {string | null} */
  #inPlay = null;
  #mode;
  #question;

  /**
   * @param {Mode} mode
   * @param {Table} table
   * @param {string} [question] By default, thin films.
   */
  constructor(mode, table, question) {
    this.table = table;
    this.#question = question;
    this.#mode = mode;
    courier.onConnection = (connected) => this.#showConnection(connected);
    find(".retry", this.#root).addEventListener("click", () => courier.retryNow());
    saved.watch((id, entry) => {
      if (id !== this.#inPlay) return;
      if (entry.state === "open") this.table.restore(entry);
      else this.table.withdraw();
    });
  }

  /**
   * Play the next frame. Resolves as it is banked, before the server has answered; or with null
   * if it was banked in another tab or withdrawn. Afterwards the caller sweeps the table.
   * @param {number} [cellsLeft] In a round of fixed length, so that nothing is fetched past its end.
   * @returns {Promise<Banked | null>}
   * @throws {ApiError} When the server will deal no frame.
   */
  async playFrame(cellsLeft = Infinity) {
    const frame = await this.#takeFrame();
    const { id, size } = frame.deal;
    // A refusal now may not hold once this frame is in, so it is only acted on if it recurs then.
    this.#upcoming = cellsLeft > size ? courier.fetchFrame(this.#mode, [id], this.#question).catch(() => null) : null;
    /** @type {string[] | undefined} */
    let holding;
    if (this.#mode === "play") void this.#upcoming?.then((next) => next && (holding = [next.deal.id]));

    this.#inPlay = id;
    const answers = await this.table.play(frame.pictures, {
      marks: saved.read(id),
      onChange: (/** @type {import("./table.js").Marks} */ marks) => {
        saved.write(id, marks, "open", frame.deal);
        if (this.#mode === "exam") courier.keepMarks(id);
      },
    });
    this.#inPlay = null;
    if (answers) return { ...frame, address: `/api/v1/frames/${id}/`, answers, result: courier.deliver(id, answers, holding) };
    void this.#helpDeliver(id);
    return null;
  }

  /** Whether this device holds marks on a frame that was never banked. */
  get wasInterrupted() {
    return Boolean(saved.unfinished(this.#mode, this.#question));
  }

  /** Drop the frame that was loaded ahead, as when the gate starts again with a new draw. */
  forgetUpcoming() {
    this.#upcoming = null;
  }

  /**
   * Say why play cannot go on.
   * @param {unknown} error
   */
  stop(error) {
    if (!(error instanceof ApiError)) throw error;
    this.table.sweep();
    const notice = find(".stopped", showScreen(".game"));
    find("p", notice).textContent = error.signedOut
      ? gettext("You have been signed out. Your answers are safe on this device, and will be sent when you sign in again.")
      : error.message;
    if (error.signedOut) find("a", notice).textContent = gettext("Sign in");
    find(".loading", this.#root).hidden = true;
    notice.hidden = false;
  }

  /** @returns {Promise<Frame>} */
  async #takeFrame() {
    let frame = await (this.#upcoming ?? this.#resume());
    while (!frame || saved.isBanked(frame.deal.id)) {
      const reply = frame && (await this.#helpDeliver(frame.deal.id));
      if (reply instanceof ApiError) throw reply;
      frame = await courier.fetchFrame(this.#mode, [], this.#question);
    }
    return frame;
  }

  /** The server deals no expired frame again, but still takes its answers. */
  async #resume() {
    const deal = this.#mode === "play" && saved.unfinished("play", this.#question);
    if (!deal) return null;
    return courier.load(deal).catch((refusal) => {
      if (!refusal.signedOut) saved.forget(deal.id);
      return null;
    });
  }

  /**
   * The tab that banked a frame may close before it is sent. Sending it twice is harmless.
   * @param {string} id
   */
  #helpDeliver(id) {
    const entry = saved.read(id);
    return entry && entry.state !== "open" ? courier.deliver(id, entry.answers) : null;
  }

  /** @param {boolean} connected */
  #showConnection(connected) {
    this.#root.toggleAttribute("data-offline", !connected);
    find(".connection", this.#root).hidden = connected;
    find(".stalled", this.#root).hidden = connected;
    find(".loading", this.#root).hidden = !connected;
  }
}
