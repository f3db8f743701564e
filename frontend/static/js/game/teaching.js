/** What the gate and practice say of a frame of teaching cells. */

import { judge } from "./answers.js";

/** @import { Answer, Truth } from "./answers.js" */
/** @import { Table } from "./table.js" */

/**
 * Show a banked frame's mistakes, and wait until the player moves on. A clean frame needs no wait.
 * @param {Table} table
 * @param {Answer[]} answers
 * @param {Truth[]} truths
 * @returns {Promise<boolean>} Whether there were any.
 */
export async function goOver(table, answers, truths) {
  const count = answers.filter((answer, index) => judge(answer, truths[index])?.mistake).length;
  if (!count) {
    table.say("good", "check", interpolate(gettext("All %(count)s right!"), { count: answers.length }, true));
    return false;
  }
  const words = ngettext("%(count)s mistake. Choose it for a closer look.", "%(count)s mistakes. Choose one for a closer look.", count);
  table.say("bad", "alert", interpolate(words, { count }, true));
  await table.review(truths);
  return true;
}
