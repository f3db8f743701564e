/** Going over a frame of teaching cells, in the gate, in practice and in the daily puzzle. */

import { find } from "../dom.js";
import { judge } from "./answers.js";
import { openLesson, whyButton } from "./lesson.js";

/** @import { Answer, Truth } from "./answers.js" */
/** @import { Table } from "./table.js" */

const FIRST_WORDS = find(".feedback").textContent ?? "";

/**
 * The address of each misread cell's picture.
 * @param {string} frame Its address.
 * @param {Answer[]} answers
 * @param {Truth[]} truths
 */
export const mistakesIn = (frame, answers, truths) =>
  answers.flatMap((answer, index) => (judge(answer, truths[index])?.mistake ? [`${frame}tiles/${index}/`] : []));

/**
 * Show a banked frame's labels, and wait until the player moves on. A clean frame waits too, so
 * that the press after Bank always means the same.
 * @param {Table} table
 * @param {string} frame Its address.
 * @param {Answer[]} answers
 * @param {Truth[]} truths
 * @returns {Promise<boolean>} Whether there were any mistakes.
 */
export async function goOver(table, frame, answers, truths) {
  const mistakes = mistakesIn(frame, answers, truths);
  const count = mistakes.length;
  const words = interpolate(ngettext("%(count)s mistake.", "%(count)s mistakes.", count), { count }, true);
  if (count) table.say("bad", "alert", words, whyButton(mistakes));
  else table.say("good", "check", interpolate(gettext("All %(count)s right!"), { count: answers.length }, true));
  await table.review(truths, (index) => {
    const tile = `${frame}tiles/${index}/`;
    if (mistakes.includes(tile)) openLesson(mistakes, mistakes.indexOf(tile));
    else openLesson([tile]);
  });
  if (!count) table.say("info", "eye", FIRST_WORDS);
  return count > 0;
}
