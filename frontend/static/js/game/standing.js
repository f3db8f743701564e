/** Beside the table of a question with classes: the player's points there, and everyone's progress. */

import { get } from "../api.js";
import { find } from "../dom.js";
import { QUESTION } from "./answers.js";
import { pulse } from "./effects.js";

/** @import { Courier } from "./courier.js" */

const FRAMES_PER_REFRESH = 3;
const number = new Intl.NumberFormat(document.documentElement.lang);

export class Standing {
  // The server adds points up only every few seconds, so they are counted here as they are won.
  #points = Number(find(".own-points").dataset.points);
  #frames = 0;
  #courier;

  /** @param {Courier} courier */
  constructor(courier) {
    this.#courier = courier;
  }

  /** @param {{points: number, good: boolean}} result */
  add({ points, good }) {
    this.#points += points;
    find(".own-points b").textContent = number.format(this.#points);
    if (good) pulse(find(".own-points"));
    if (++this.#frames % FRAMES_PER_REFRESH === 0) void this.#refresh();
  }

  async #refresh() {
    const now = await this.#courier.ask(() => get(`/api/v1/questions/${QUESTION}/`)).catch(() => null);
    if (!now) return;
    find(".pile-done").textContent = `${number.format(now.finished)} / ${number.format(now.pictures)}`;
    Object.assign(find(".pile-progress"), { max: now.pictures, value: now.finished });
  }
}
