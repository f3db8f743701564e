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
/** @typedef {{image: string, infected: boolean, name: string, description: string}} Cell */

/** @type {{lessons: Cell[][], frame: Cell[]}} */
const script = pageData("script");
const sections = [...document.querySelectorAll(".lesson")];
const progress = /** @type {HTMLProgressElement} */ (find(".lessons progress"));
const next = /** @type {HTMLButtonElement} */ (find(".lesson-next"));
const feedback = find(".lesson-feedback");

/** @type {Cell[]} */
let cells = [];
/** @type {Set<number>} */
let unfound = new Set();
const board = new Board(find(".lessons .board"), { pick });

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
  const pictures = await picturesOf(script.lessons[number]);
  // Only to warm the browser's cache: a failure will show when that lesson's turn comes.
  fetchPictures(script.lessons[number + 1] ?? script.frame).catch(() => {});

  cells = script.lessons[number];
  unfound = new Set(cells.flatMap((cell, index) => (cell.infected ? [index] : [])));
  sections.forEach((section, place) => section.toggleAttribute("hidden", place !== number));
  showScreen(".lessons");
  find("h1", sections[number]).focus();
  board.deal(pictures);
  feedback.replaceChildren();
  renderTask();
  await pressed(next);
}

async function playFirstFrame() {
  const pictures = await picturesOf(script.frame);
  const table = new Table(showScreen(".game"));
  table.say("info", "syringe", gettext("Inject the three infected cells, then bank the rest."));
  const answers = await table.play(pictures);
  const truths = script.frame.map((cell) => cell.infected);
  if (answers?.every((answer, index) => !judge(answer, truths[index])?.mistake)) {
    table.say("good", "check", gettext("A perfect frame!"));
  } else {
    table.say("warn", "magnifier", gettext("Not quite. Choose a marked cell for a closer look."));
  }
  await table.review(truths);
}

for (const number of script.lessons.keys()) await teach(number);
await playFirstFrame();
celebrate(find(".emblem", showScreen("#finished")));
playSound("fanfare");
