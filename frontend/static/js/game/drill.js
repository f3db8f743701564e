/** Free practice: small frames without end, each graded before the next. */

import { ApiError } from "../api.js";
import { find } from "../dom.js";
import { QUESTION } from "./answers.js";
import { Session } from "./session.js";
import { Table } from "./table.js";
import { goOver } from "./teaching.js";

/** @typedef {{accuracy: number | null, sensitivity: number | null, specificity: number | null, to_revisit: number}} Practice */

const session = new Session("practice", new Table(find(".game")), QUESTION);
const { table } = session;
const percent = new Intl.NumberFormat(document.documentElement.lang, { style: "percent" });

/** @param {number | null} rate Reads as 100% only if it is faultless. */
const inWords = (rate) => (rate === null ? "–" : percent.format(rate < 1 ? Math.min(rate, 0.99) : 1));

/** @param {Practice} practice */
function renderHud(practice) {
  for (const rate of /** @type {const} */ (["accuracy", "sensitivity", "specificity"])) {
    document.querySelector(`.drill-${rate}`)?.replaceChildren(inWords(practice[rate]));
  }
  find(".drill-revisit").textContent = String(practice.to_revisit);
}

try {
  for (;;) {
    const banked = await session.playFrame();
    if (!banked) continue;
    const result = await banked.result;
    if (result instanceof ApiError) throw result;
    renderHud(result.practice);
    if (await goOver(table, banked.answers, result)) {
      table.say("info", "undo", gettext("The cells that you missed will come round again."));
    }
    table.sweep();
  }
} catch (error) {
  session.stop(error);
}
