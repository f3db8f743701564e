/** The rings that stand on a patch: a player's taps, and what they proved to be. */

import { element, icon } from "../dom.js";
import { pin } from "./eyepiece.js";

/** @import { Point } from "./eyepiece.js" */
/** @typedef {{verdict: keyof typeof VERDICTS, x: number, y: number, label?: string}} Revealed */

const VERDICTS = {
  found: { tone: "good", symbol: "check", label: gettext("Found") },
  missed: { tone: "bad", symbol: "alert", label: gettext("Missed") },
  false_alarm: { tone: "warn", symbol: "cross", label: gettext("Not a parasite") },
  hard: { tone: "info", symbol: "ring", label: gettext("A harder parasite") },
  unclear: { tone: "info", symbol: "unsure", label: gettext("Hard to say") },
};

/**
 * @param {Point} point
 * @param {number} side The patch's.
 */
export const tapMark = (point, side) => pin(element("span", "mark tapped"), point, side);

/**
 * @param {Revealed} revealed
 * @param {number} side
 */
export function verdictMark({ verdict, x, y, label }, side) {
  const { tone, symbol, label: usual } = VERDICTS[verdict];
  // A find needs no words, which would hide its neighbours.
  const words = element("span", verdict === "found" ? "visually-hidden" : "", label ?? usual);
  const mark = element("span", `mark ${tone} ${verdict}`, element("span", "mark-label", icon(symbol), words));
  mark.classList.toggle("low", y > 0.8 * side);
  mark.style.setProperty("--across", String(x / side));
  return pin(mark, [x, y], side);
}
