/** The training gate: every frame is graded before the next, and the end reviews the mistakes. */

import { ApiError, get, post } from "../api.js";
import { element, find, icon, pageData } from "../dom.js";
import { CLASSES, QUESTION, truthsOf } from "./answers.js";
import { celebrate, shake } from "./effects.js";
import { pressed, showScreen } from "./screens.js";
import { Session } from "./session.js";
import { playSound } from "./sound.js";
import { Table } from "./table.js";
import { goOver } from "./teaching.js";

/**
 * @typedef {object} Gate
 * @property {boolean} passed
 * @property {boolean} failed
 * @property {number} seen
 * @property {number} total
 * @property {number} mistakes
 * @property {number} mistakes_left
 * @property {number | null} accuracy
 * @property {{tile: string, infected: boolean, right_answer: number}[]} review
 */

const GATE = `/api/v1/gate/${QUESTION ? `?question=${QUESTION}` : ""}`;
const MOST_HEARTS = 5;
const session = new Session("gate", new Table(find(".game")), QUESTION);
const { table, courier } = session;
const percent = new Intl.NumberFormat(document.documentElement.lang, { style: "percent", maximumFractionDigits: 1 });

/** @returns {Promise<Gate>} */
const fetchGate = () => courier.ask(() => get(GATE));

/** @param {Gate} gate */
function renderHud({ seen, accuracy, mistakes_left: count }) {
  find(".gate-seen").textContent = String(seen);
  find(".gate-progress").setAttribute("value", String(seen));
  find(".gate-accuracy").textContent = accuracy === null ? "" : percent.format(accuracy);
  const hearts = Array.from({ length: Math.min(pageData("mistakes-allowed"), MOST_HEARTS) }, () => icon("heart"));
  hearts.slice(count).forEach((heart) => heart.classList.add("lost"));
  const words = ngettext("%(count)s mistake left", "%(count)s mistakes left", count);
  find(".lives").replaceChildren(...hearts, element("span", "", interpolate(words, { count }, true)));
}

/** @param {Gate} gate */
function showOutcome({ passed, seen, mistakes, review }) {
  const screen = showScreen(passed ? "#passed" : "#failed");
  const summary = CLASSES.length ? gettext("You got %(right)s of %(seen)s right.") : gettext("You read %(right)s of %(seen)s cells correctly.");
  find(".gate-summary", screen).textContent = seen ? interpolate(summary, { right: seen - mistakes, seen }, true) : "";
  find(".card", screen).hidden = !review.length;
  find(".mistakes", screen).replaceChildren(...review.map(mistakeItem));
  return screen;
}

/** @param {Gate["review"][number]} mistake */
function mistakeItem({ tile, infected, right_answer: label }) {
  const picture = Object.assign(element("img", "tile"), { src: tile, alt: "" });
  let caption = element("span", "badge warn", icon("cross"), gettext("Was healthy"));
  if (CLASSES.length) caption = element("span", "badge", CLASSES[label]);
  else if (infected) caption = element("span", "badge bad", icon("alert"), gettext("Missed parasite"));
  const button = element("button", "", picture, caption);
  button.dataset.lesson = tile;
  return element("li", "", button);
}

/**
 * @param {Gate} before
 * @returns {Promise<Gate>} The gate as it stands after one more frame.
 */
async function playFrame(before) {
  const banked = await session.playFrame(before.total - before.seen);
  if (!banked) return fetchGate();
  const result = await banked.result;
  if (result instanceof ApiError) throw result;

  /** @type {Gate} */
  const gate = result.gate;
  renderHud(gate);
  if (gate.failed || gate.passed) {
    table.withdraw();
    return gate;
  }
  if (gate.mistakes > before.mistakes) shake(find(".lives"));
  if (await goOver(table, banked.address, banked.answers, truthsOf(result))) {
    table.say("info", "eye", gate.mistakes_left ? gettext("One slip is fine. Keep going.") : gettext("No mistakes to spare. Take your time."));
  }
  table.sweep();
  return gate;
}

/** @returns {Promise<Gate>} */
async function restart() {
  session.forgetUpcoming();
  table.say("info", "undo", gettext("A new draw, and a clean slate."));
  showScreen(".game");
  return courier.ask(() => post(GATE));
}

/**
 * Another tab or device may have ended the attempt.
 * @param {unknown} error
 */
function catchUp(error) {
  if (error instanceof ApiError && ["gate_passed", "gate_failed"].includes(error.body?.code)) return fetchGate();
  throw error;
}

async function run() {
  let gate = await fetchGate();
  // A message says why the player was sent here, and the table has no room for it.
  const messages = document.querySelector(".messages");
  const isUnderWay = gate.seen > 0 || session.wasInterrupted;
  if (!(gate.passed || gate.failed) && (messages || !isUnderWay)) {
    const start = find("button", showScreen("#intro"));
    if (isUnderWay) start.replaceChildren(gettext("Continue"), icon("next"));
    await pressed(start);
  }
  while (!gate.passed) {
    if (gate.failed) {
      playSound("mistake");
      await pressed(find("button", showOutcome(gate)));
      gate = await restart().catch(catchUp);
    } else {
      messages?.remove();
      showScreen(".game");
      renderHud(gate);
      gate = await playFrame(gate).catch(catchUp);
    }
  }
  celebrate(find(".emblem", showOutcome(gate)));
  playSound("fanfare");
}

run().catch((error) => session.stop(error));
