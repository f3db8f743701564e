/** What a player can say of a cell at this page's question, and how that compares with a teaching cell's label. */

import { pageData } from "../dom.js";

/** @typedef {string} Answer One of the keys of `ANSWERS`, or `BLANK`. */
/** @typedef {boolean | number | null} Truth A teaching cell's label. Null for any other cell. */
/** @typedef {{label: string, short?: string, icon: string, tone: "good" | "bad" | "warn", mistake: boolean}} Verdict */

/** @type {{slug?: string, names: string[], hasClasses?: boolean}} */
const question = document.getElementById("question") ? pageData("question") : { names: [gettext("Healthy"), gettext("Infected")] };
const isOnSpots = question.slug === "thick";
/** Undefined means thin films. */
export const QUESTION = question.slug;
/** Their names. A question of yes or no has none. */
export const CLASSES = question.hasClasses ? question.names : [];

// By their place, since the top row of a French keyboard gives its digits only with Shift.
const CLASS_KEYS = [..."1234567890"].map((digit) => `Digit${digit}`).concat("Minus", "Equal");

/**
 * The class that a key of the top row, or of the number pad, stands for.
 * @param {KeyboardEvent} event
 * @returns {Answer | null}
 */
export function classOf({ code, key }) {
  const place = CLASS_KEYS.indexOf(/^\d$/.test(key) ? `Digit${key}` : code);
  return place in CLASSES ? String(place) : null;
}

/** What a cell that has not been marked says. A picture with classes says nothing yet. */
export const BLANK = CLASSES.length ? "" : "healthy";

const unsure = { label: gettext("Can’t tell"), icon: "unsure" };
/** @type {Record<Answer, {label: string, icon?: string}>} */
export const ANSWERS = CLASSES.length
  ? { ...Object.fromEntries(CLASSES.map((label, number) => [number, { label }])), unsure }
  : {
      healthy: { label: question.names[0], icon: "bank" },
      infected: { label: question.names[1], icon: "syringe" },
      unsure,
      ...(!isOnSpots && {
        bad_crop: { label: gettext("Bad crop"), icon: "crop" },
        not_red_cell: { label: gettext("Not a red cell"), icon: "ban" },
      }),
    };

/**
 * @param {{truth: Truth[], labels?: Truth[]}} result A frame's.
 * @returns {Truth[]}
 */
export const truthsOf = ({ truth, labels }) => labels ?? truth;

/**
 * The same from a label's number.
 * @param {number} label
 * @returns {Truth}
 */
export const truthOf = (label) => (CLASSES.length ? label : Boolean(label));

/**
 * What to tell the player about a cell. A healthy cell rightly banked needs no comment.
 * @param {Answer} answer
 * @param {Truth} truth
 * @returns {Verdict | null}
 */
export function judge(answer, truth) {
  if (typeof truth === "number") {
    if (answer === String(truth)) return { label: CLASSES[truth], icon: "check", tone: "good", mistake: false };
    const label = interpolate(gettext("Was: %(name)s"), { name: CLASSES[truth] }, true);
    return { label, short: CLASSES[truth], icon: "next", tone: "bad", mistake: true };
  }
  if (truth === null || (!truth && answer === "healthy")) return null;
  if (truth && answer === "infected") return { label: gettext("Found"), icon: "check", tone: "good", mistake: false };
  if (truth) return { label: gettext("Missed"), icon: "alert", tone: "bad", mistake: true };
  return { label: isOnSpots ? gettext("False alarm") : gettext("Was healthy"), icon: "cross", tone: "warn", mistake: true };
}
