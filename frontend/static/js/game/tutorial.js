/** The tutorial: short lessons answered tap by tap, then one small frame at the real table. */

import { element, find, pageData } from "../dom.js";
import { judge } from "./answers.js";
import { Board } from "./board.js";
import { celebrate, inject, pulse, shake } from "./effects.js";
import { loadPicture } from "./pictures.js";
import { pressed, showScreen } from "./screens.js";
import { playSound } from "./sound.js";
import { Table } from "./table.js";

/** @import { Verdict } from "./answers.js" */
/** @import { Picture } from "./pictures.js" */
/** @import { Marks } from "./table.js" */
/** @typedef {{image: string, infected: boolean, name: string, description: string}} Cell */

/** @type {{lessons: Cell[][], frame: Cell[]}} */
const script = pageData("script");
const sections = [...document.querySelectorAll(".lesson")];
const progress = /** @type {HTMLProgressElement} */ (find(".lessons progress"));
const next = /** @type {HTMLButtonElement} */ (find(".lesson-next"));
const feedback = find(".lesson-feedback");

const BOOKMARK = "ringhunt:tutorial";
const FRAME_STEP = script.lessons.length;

/** @type {Cell[]} */
let cells = [];
/** @type {Set<number>} */
let unfound = new Set();
const board = new Board(find(".lessons .board"), { pick });

/**
 * @param {number} step A lesson's number. The frame follows the last lesson, and then the end.
 * @param {Marks} [marks]
 */
const setBookmark = (step, marks) => sessionStorage.setItem(BOOKMARK, JSON.stringify({ step, marks }));

/** @returns {{step: number, marks?: Marks}} Where this tab had got to. */
function readBookmark() {
  const bookmark = JSON.parse(sessionStorage.getItem(BOOKMARK) ?? "null") ?? { step: 0 };
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  // Someone who has finished and follows a link here wants to take it again.
  return bookmark.step > FRAME_STEP && visit?.type === "navigate" ? { step: 0 } : bookmark;
}

/** @param {Cell[]} wanted */
const fetchPictures = (wanted) => Promise.all(wanted.map((cell) => loadPicture(cell.image)));

/**
 * @param {Cell[]} wanted
 * @returns {Promise<Picture[]>}
 */
async function picturesOf(wanted) {
  for (;;) {
    try {
      return await fetchPictures(wanted);
    } catch {
      await pressed(find("button", showScreen("#failed")));
    }
  }
}

/** @param {number} index */
function pick(index) {
  const { infected, name, description } = cells[index];
  const verdict = /** @type {Verdict} */ (judge("infected", infected));
  board.reveal(index, infected ? verdict : { ...verdict, label: gettext("Healthy") });
  feedback.className = `lesson-feedback ${verdict.tone}`;
  feedback.replaceChildren(element("b", "", `${name}. `), description);
  (infected ? inject : shake)(board.cells[index]);
  playSound(infected ? "syringe" : "mistake");
  if (unfound.delete(index)) renderTask();
}

function renderTask() {
  const count = unfound.size;
  const task = ngettext("Find %(count)s infected cell", "Find %(count)s infected cells", count);
  find("#task").textContent = count ? interpolate(task, { count }, true) : gettext("Well spotted!");
  next.disabled = count > 0;
  if (count) return;
  progress.value += 1;
  pulse(next);
  next.focus({ preventScroll: true });
}

/** @param {number} number */
async function teach(number) {
  setBookmark(number);
  progress.value = number;
  const pictures = await picturesOf(script.lessons[number]);
  // Only to warm the browser's cache: a failure will show when that lesson's turn comes.
  fetchPictures(script.lessons[number + 1] ?? script.frame).catch(() => {});

  cells = script.lessons[number];
  unfound = new Set(cells.flatMap((cell, index) => (cell.infected ? [index] : [])));
  sections.forEach((section, place) => section.toggleAttribute("hidden", place !== number));
  showScreen(".lessons");
  find("h1", sections[number]).focus();
  find(".lesson-text").scrollTop = 0;
  board.deal(pictures);
  feedback.replaceChildren();
  renderTask();
  await pressed(next);
}

/** @param {Marks} [marks] */
async function playFirstFrame(marks) {
  setBookmark(FRAME_STEP, marks);
  const pictures = await picturesOf(script.frame);
  const table = new Table(showScreen(".game"));
  table.say("info", "syringe", gettext("Inject the three infected cells, then bank the rest."));
  const answers = await table.play(pictures, { marks, onChange: (made) => setBookmark(FRAME_STEP, made) });
  const truths = script.frame.map((cell) => cell.infected);
  if (answers?.every((answer, index) => !judge(answer, truths[index])?.mistake)) {
    table.say("good", "check", gettext("A perfect frame!"));
  } else {
    table.say("warn", "magnifier", gettext("Not quite. Choose a marked cell for a closer look."));
  }
  await table.review(truths);
}

const { step, marks } = readBookmark();
for (let number = step; number < FRAME_STEP; number++) await teach(number);
if (step <= FRAME_STEP) await playFirstFrame(marks);
setBookmark(FRAME_STEP + 1);
celebrate(find(".emblem", showScreen("#finished")));
playSound("fanfare");
