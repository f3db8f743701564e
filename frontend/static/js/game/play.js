/** The game: the next frame comes up at once, and the last one's score follows when it arrives. */

import { ApiError } from "../api.js";
import { element, find } from "../dom.js";
import { CLASSES, QUESTION, truthsOf } from "./answers.js";
import { whyButton } from "./lesson.js";
import { Scoreboard } from "./scoreboard.js";
import { Session } from "./session.js";
import { Standing } from "./standing.js";
import { Table } from "./table.js";
import { mistakesIn } from "./teaching.js";

/** @import { Truth } from "./answers.js" */
/** @import { Banked } from "./session.js" */
/** @typedef {{scored: number, right: number, wrong: number, points: number, good: boolean, had_slide?: boolean, truth: Truth[]}} Result */

/** Refusals for which the server has a whole page at this address. */
const EXPLAINED = ["gate_required", "practice_required", "suspended", "project_closed", "slides_first", "nothing_to_read"];
const IDLE_FRAMES = 8;

/** @type {number | undefined} Frames in a row with no slide's cells. */
let idleFrames;
const session = new Session("play", new Table(find(".game")), QUESTION);
const { table } = session;
const scoreboard = new (CLASSES.length ? Standing : Scoreboard)(session.courier);
const signed = new Intl.NumberFormat(document.documentElement.lang, { signDisplay: "exceptZero" });

/** @param {unknown} error */
const isExplained = (error) => error instanceof ApiError && EXPLAINED.includes(error.body?.code);

/** @param {Banked} banked */
async function report(banked) {
  /** @type {Result | ApiError} */
  const result = await banked.result;
  if (result instanceof ApiError) {
    if (result.signedOut) session.stop(result);
    else if (isExplained(result)) location.reload();
    else table.say("warn", "alert", gettext("The last frame could not be counted."));
    return;
  }
  scoreboard.add(result);
  const { scored, right, wrong, points } = result;
  const score = interpolate(gettext("Controls: %(right)s of %(scored)s"), { right, scored }, true);
  const mistakes = mistakesIn(banked.address, banked.answers, truthsOf(result));
  const buttons = mistakes.length ? [whyButton(mistakes)] : [];
  const words = [element("b", "num", signed.format(points)), score, ...buttons];
  const elsewhere = Object.assign(element("a", "", gettext("No slide is waiting. See what else to do")), { href: "/summary/" });
  if (isTimeToSayIdle(result)) table.say("info", "info", words[0], elsewhere);
  else if (!scored) table.say("info", "check", gettext("Frame banked."), ...buttons);
  else if (right === scored) table.say("good", "star", ...words);
  else if (wrong < right) table.say("info", "check", ...words);
  else table.say("warn", "eye", ...words);
}

/**
 * Whether to say that no slide is waiting: as the last one runs out, and then every few frames.
 * @param {Result} result
 */
function isTimeToSayIdle({ had_slide: hadSlide }) {
  const hasRunOut = idleFrames === 0;
  idleFrames = hadSlide ? 0 : (idleFrames ?? 0) + 1;
  return !hadSlide && !CLASSES.length && (hasRunOut || idleFrames % IDLE_FRAMES === 0);
}

try {
  for (;;) {
    const banked = await session.playFrame();
    table.sweep();
    if (banked) void report(banked);
  }
} catch (error) {
  if (!isExplained(error)) session.stop(error);
  else if (CLASSES.length) location.assign(`/questions/${QUESTION}/?stopped=${/** @type {ApiError} */ (error).body.code}`);
  else location.reload();
}
