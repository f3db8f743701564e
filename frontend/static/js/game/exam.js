/** The timed exam. The server keeps the real clock, and shows the result on this page's address. */

import { ApiError, get } from "../api.js";
import { find } from "../dom.js";
import { QUESTION } from "./answers.js";
import { pulse } from "./effects.js";
import { showScreen } from "./screens.js";
import { Session } from "./session.js";
import { Table } from "./table.js";

/** @typedef {{total: number, seen: number, seconds_left: number, result: object | null}} Exam */

const TICK_MS = 250;
const ASK_AGAIN_MS = 1000;
const WARNING_SECONDS = 30;
const session = new Session("exam", new Table(find(".game")), QUESTION);
const { table, courier } = session;
let timeIsUp = false;

/** @returns {Promise<Exam>} */
const fetchExam = async () => (await courier.ask(() => get(`/api/v1/exams/?question=${QUESTION}`)))[0];

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {number} seconds */
async function runClock(seconds) {
  // The date runs on while a phone sleeps, and performance.now() when the date is set back.
  const [date, ticks] = [Date.now(), performance.now()];
  const elapsed = () => Math.max(Date.now() - date, performance.now() - ticks) / 1000;
  const clock = find(".exam-clock");
  for (let left = Math.ceil(seconds); left > 0; left = Math.ceil(seconds - elapsed())) {
    find("b", clock).textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    if (left <= WARNING_SECONDS && clock.classList.replace("info", "bad")) {
      table.say("warn", "clock", gettext("Time is nearly up. The frame on the table will be banked as it stands."));
      pulse(clock);
    }
    await pause(TICK_MS);
  }
  timeIsUp = true;
  table.bankNow();
}

/** @param {Exam} exam */
async function readCells({ total, seen }) {
  while (seen < total && !timeIsUp) {
    find(".exam-seen").textContent = String(seen);
    find(".exam-progress").setAttribute("value", String(seen));
    const banked = await session.playFrame(total - seen);
    table.sweep();
    seen = banked ? seen + banked.answers.length : (await fetchExam()).seen;
  }
}

/**
 * Another device may have finished the exam, or the server's clock may have run out first.
 * @param {unknown} error
 */
function ignoreEnd(error) {
  if (!(error instanceof ApiError && ["no_exam", "exam_dealt"].includes(error.body?.code))) throw error;
}

try {
  const exam = await fetchExam();
  if (!exam.result) await Promise.race([runClock(exam.seconds_left), readCells(exam).catch(ignoreEnd)]);
  showScreen("#marking");
  while (!(await fetchExam()).result) await pause(ASK_AGAIN_MS);
  location.reload();
} catch (error) {
  session.stop(error);
}
