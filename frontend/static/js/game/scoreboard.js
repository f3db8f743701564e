/** Level, points, daily goal and streak beside the table, and a word when one of them is won. */

import { get } from "../api.js";
import { element, find, icon } from "../dom.js";
import { celebrate, pulse } from "./effects.js";
import { playSound } from "./sound.js";

/** @import { Courier } from "./courier.js" */
/**
 * @typedef {object} Progress
 * @property {number} points
 * @property {number} level
 * @property {number} level_points
 * @property {number} next_level_points
 * @property {number} streak
 * @property {number} today
 * @property {number} daily_goal
 * @property {number} later_points
 * @property {number} confirmed
 * @property {boolean} too_fast
 * @property {{key: string, name: string, description: string, icon: string, earned: boolean}[]} badges
 */
/** @typedef {{tone: "good" | "info" | "warn", symbol: string, title: string, detail: string}} News */

// In between, each frame's own result is added here, which spares the server a request.
const FRAMES_PER_REFRESH = 5;
const TOAST_MS = 3200;
const number = new Intl.NumberFormat(document.documentElement.lang);

export class Scoreboard {
  /** The last copy from the server is kept, so that a returning player hears what has changed. */
  #key = `ringhunt:${find(".game").dataset.player}:progress`;
  /** @type {Progress | null} */
  #shown = null;
  #frames = 0;
  #toasts = Promise.resolve();
  #courier;

  /** @param {Courier} courier */
  constructor(courier) {
    this.#courier = courier;
    void this.#refresh();
  }

  /** @param {{points: number, good: boolean}} result */
  add({ points, good }) {
    const shown = this.#shown;
    if (!shown) return void this.#refresh();
    shown.points += points;
    shown.today += Number(good);
    this.#render(shown);
    if (good) pulse(find(".score-goal"));
    const milestone = shown.points >= shown.next_level_points || (good && [1, shown.daily_goal].includes(shown.today));
    if (++this.#frames % FRAMES_PER_REFRESH === 0 || milestone) void this.#refresh();
  }

  async #refresh() {
    // Whatever refuses this will refuse the next frame too, and is explained then.
    /** @type {Progress | null} */
    const now = await this.#courier.ask(() => get("/api/v1/progress/")).catch(() => null);
    if (!now) return;
    const before = JSON.parse(localStorage.getItem(this.#key) ?? "null");
    localStorage.setItem(this.#key, JSON.stringify(now));
    this.#shown = now;
    this.#render(now);
    for (const news of whatChanged(before ?? now, now)) this.#toasts = this.#toasts.then(() => toast(news));
  }

  /** @param {Progress} progress */
  #render({ points, level, level_points: floor, next_level_points: ceiling, streak, today, daily_goal: goal }) {
    find(".score-level").textContent = levelName(level);
    find(".score-points").textContent = interpolate(gettext("%(points)s pts"), { points: number.format(points) }, true);
    Object.assign(find(".score-progress"), { max: ceiling - floor, value: Math.max(points - floor, 0) });
    find(".score-goal b").textContent = `${Math.min(today, goal)}/${goal}`;
    find(".score-goal").classList.toggle("met", today >= goal);
    find(".score-streak b").textContent = String(streak);
    find(".score-streak").classList.toggle("lit", streak > 0);
  }
}

/** @param {number} level */
const levelName = (level) => interpolate(gettext("Level %(level)s"), { level }, true);

/**
 * @param {Progress} before
 * @param {Progress} now
 * @returns {Generator<News>}
 */
function* whatChanged(before, now) {
  if (now.too_fast) {
    const detail = gettext("Frames read faster than anyone can look do not count.");
    yield { tone: "warn", symbol: "clock", title: gettext("Slow down"), detail };
  }
  if (now.confirmed > before.confirmed) {
    const count = now.confirmed - before.confirmed;
    const words = ngettext("A clinician confirmed %(count)s parasite that you marked.", "A clinician confirmed %(count)s parasites that you marked.", count);
    yield { tone: "good", symbol: "ring", title: gettext("Confirmed!"), detail: interpolate(words, { count }, true) };
  }
  if (now.later_points > before.later_points) {
    const points = number.format(now.later_points - before.later_points);
    const title = interpolate(gettext("+%(points)s from patients’ cells"), { points }, true);
    yield { tone: "info", symbol: "slide", title, detail: gettext("Other readers agreed with you.") };
  }
  if (now.level > before.level) {
    yield { tone: "good", symbol: "star", title: levelName(now.level), detail: gettext("Your eye is getting sharper.") };
  }
  if (now.today >= now.daily_goal && before.today < before.daily_goal) {
    const detail = gettext("Come back tomorrow to keep your streak.");
    yield { tone: "good", symbol: "flame", title: gettext("Daily goal reached"), detail };
  }
  for (const { key, name, description, icon: symbol, earned } of now.badges) {
    if (earned && !before.badges.some((badge) => badge.key === key && badge.earned)) {
      yield { tone: "good", symbol, title: interpolate(gettext("New badge: %(name)s"), { name }, true), detail: description };
    }
  }
}

/** @param {News} news */
async function toast({ tone, symbol, title, detail }) {
  const card = element("div", `toast ${tone}`, icon(symbol), element("p", "", element("b", "", title), detail));
  find(".toasts").replaceChildren(card);
  if (tone === "good") {
    celebrate(card);
    playSound("fanfare");
  }
  await new Promise((resolve) => setTimeout(resolve, TOAST_MS));
  card.remove();
}
