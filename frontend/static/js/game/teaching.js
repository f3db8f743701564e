/** What the gate and practice say of a frame of teaching cells. */

import { judge } from "./answers.js";

/** @import { Answer, Truth } from "./answers.js" */
/** @import { Table } from "./table.js" */

/**
 * Show a banked frame's labels, and wait until the player moves on. A clean frame waits too, so
 * that the press after Bank always means the same.
 * @param {Table} table
 * @param {Answer[]} answers
 * @param {Truth[]} truths
 * @returns {Promise<boolean>} Whether there were any.
 */
export async function goOver(table, answers, truths) {
  const count = answers.filter((answer, index) => judge(answer, truths[index])?.mistake).length;
  const words = ngettext("%(count)s mistake. Choose it for a closer look.", "%(count)s mistakes. Choose one for a closer look.", count);
  if (count) table.say("bad", "alert", interpolate(words, { count }, true));
  else table.say("good", "check", interpolate(gettext("All %(count)s right!"), { count: answers.length }, true));
  await table.review(truths);
  if (!count) table.say("info", "syringe", gettext("Inject each infected cell, then bank the rest."));
  return count > 0;
}
