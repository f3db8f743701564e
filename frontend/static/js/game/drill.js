/** Free practice: small frames without end, each graded before the next. */

import { ApiError } from "../api.js";
import { find } from "../dom.js";
import { Session } from "./session.js";
import { Table } from "./table.js";
import { goOver } from "./teaching.js";

/** @typedef {{sensitivity: number | null, specificity: number | null, to_revisit: number}} Practice */

const session = new Session("practice", new Table(find(".game")));
const { table } = session;
const percent = new Intl.NumberFormat(document.documentElement.lang, { style: "percent" });

/** @param {number | null} rate Reads as 100% only if it is faultless. */
const inWords = (rate) => (rate === null ? "–" : percent.format(rate < 1 ? Math.min(rate, 0.99) : 1));

/** @param {Practice} practice */
function renderHud({ sensitivity, specificity, to_revisit: toRevisit }) {
  find(".drill-sensitivity").textContent = inWords(sensitivity);
  find(".drill-specificity").textContent = inWords(specificity);
  find(".drill-revisit").textContent = String(toRevisit);
}

try {
  for (;;) {
    const banked = await session.playFrame();
    if (!banked) continue;
    const result = await banked.result;
    if (result instanceof ApiError) throw result;
    renderHud(result.practice);
    if (await goOver(table, banked.answers, result.truth)) {
      table.say("info", "undo", gettext("The cells that you missed will come round again."));
    }
    table.sweep();
  }
} catch (error) {
  session.stop(error);
}
