/** Free practice: small frames without end, each graded before the next. */

import { ApiError } from "../api.js";
import { find } from "../dom.js";
import { QUESTION, truthsOf } from "./answers.js";
import { pulse } from "./effects.js";
import { Session } from "./session.js";
import { Table } from "./table.js";
import { goOver } from "./teaching.js";

/** @typedef {{rating: number, rating_margin: number, to_revisit: number}} Practice */

const session = new Session("practice", new Table(find(".game")), QUESTION);
const { table } = session;

/** @param {Practice} practice */
function renderHud({ rating, rating_margin: margin, to_revisit: toRevisit }) {
  const shown = find(".drill-rating");
  if (rating > Number(shown.textContent)) pulse(shown);
  shown.textContent = String(rating);
  find(".drill-margin").textContent = String(margin);
  find(".drill-revisit").textContent = String(toRevisit);
}

try {
  for (;;) {
    const banked = await session.playFrame();
    if (!banked) continue;
    const result = await banked.result;
    if (result instanceof ApiError) throw result;
    renderHud(result.practice);
    if (await goOver(table, banked.address, banked.answers, truthsOf(result))) {
      table.say("info", "undo", gettext("The cells that you missed will come round again."));
    }
    table.sweep();
  }
} catch (error) {
  session.stop(error);
}
