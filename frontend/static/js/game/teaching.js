/** What the gate and practice say of a frame of teaching cells. */

import { find } from "../dom.js";
import { judge, truthsOf } from "./answers.js";

/** @import { Answer, Truth } from "./answers.js" */
/** @import { Table } from "./table.js" */

const FIRST_WORDS = find(".feedback").textContent ?? "";

/**
 * Show a banked frame's labels, and wait until the player moves on. A clean frame waits too, so
 * that the press after Bank always means the same.
 * @param {Table} table
 * @param {Answer[]} answers
 * @param {{truth: Truth[]}} result
 * @returns {Promise<boolean>} Whether there were any.
 */
export async function goOver(table, answers, result) {
  const truths = truthsOf(result);
  const count = answers.filter((answer, index) => judge(answer, truths[index])?.mistake).length;
  const words = ngettext("%(count)s mistake. Choose it for a closer look.", "%(count)s mistakes. Choose one for a closer look.", count);
  if (count) table.say("bad", "alert", interpolate(words, { count }, true));
  else table.say("good", "check", interpolate(gettext("All %(count)s right!"), { count: answers.length }, true));
  await table.review(truths);
  if (!count) table.say("info", "eye", FIRST_WORDS);
  return count > 0;
}
