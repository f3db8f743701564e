/** The end of a round: its stars, its score and a teaching patch to learn from. */

import { element, find, icon } from "../dom.js";
import { celebrate } from "../game/effects.js";
import { showScreen } from "../game/screens.js";
import { playSound } from "../game/sound.js";
import { verdictMark } from "./marks.js";

/** @import { Picture } from "../game/pictures.js" */
/** @import { Revealed } from "./marks.js" */
/** @typedef {{found: number, parasites: number, false_alarms: number, points: number}} Score */

const STARS_AT = [0.01, 0.6, 0.9]; // Parasites found less false alarms, as a share of the parasites.
const TITLES = [gettext("They got away"), gettext("On the trail"), gettext("Good hunting!"), gettext("Eagle eye!")];
const signed = new Intl.NumberFormat(document.documentElement.lang, { signDisplay: "exceptZero" });
const screen = find("#round");

/**
 * Show the screen while the score is on its way.
 * @param {"drawn" | "play"} part
 */
export function openOutcome(part) {
  screen.dataset.part = part;
  screen.toggleAttribute("data-scored", false);
  find("h1", screen).textContent = gettext("Round banked");
  find(".round-note", screen).textContent = gettext("Your taps are safe on this device. The score is on its way.");
  find(".stars", screen).replaceChildren();
  find(".lesson", screen).hidden = true;
  return showScreen("#round");
}

/**
 * @param {Score} score
 * @param {string} note
 */
export function showScore({ found, parasites, false_alarms: alarms, points }, note) {
  const earned = STARS_AT.filter((share) => (found - alarms) / parasites >= share).length;
  const stars = find(".stars", screen);
  stars.replaceChildren(...STARS_AT.map((_, place) => element("span", place < earned ? "earned" : "", icon("star"))));
  stars.setAttribute("aria-label", interpolate(gettext("Stars: %(earned)s of 3"), { earned }, true));
  find("h1", screen).textContent = TITLES[earned];
  find(".round-found", screen).textContent = `${found}/${parasites}`;
  find(".round-alarms", screen).textContent = String(alarms);
  find(".round-points", screen).textContent = signed.format(points);
  find(".round-note", screen).textContent = note;
  screen.toggleAttribute("data-scored", true);
  if (earned === STARS_AT.length) celebrate(stars);
  if (earned > 1) playSound("fanfare");
}

/**
 * @param {Picture} picture
 * @param {Revealed[]} revealed
 */
export function showLesson(picture, revealed) {
  find(".film", screen).replaceChildren(picture);
  find(".marks", screen).replaceChildren(...revealed.map((each) => verdictMark(each, picture.width)));
  find(".lesson", screen).hidden = false;
}
