/** The hunt from end to end: the tutorial, practice on drawn patches, the gate, and patients' films. */

import { ApiError } from "../api.js";
import { find, pageData } from "../dom.js";
import { celebrate } from "../game/effects.js";
import { whyButton } from "../game/lesson.js";
import { Scoreboard } from "../game/scoreboard.js";
import { pressed, showScreen } from "../game/screens.js";
import { Session } from "../game/session.js";
import { playSound } from "../game/sound.js";
import { playPractice, playTutorial } from "./drawn.js";
import { passGate } from "./gate.js";
import { openOutcome, showLesson, showScore } from "./outcome.js";
import { HuntTable } from "./table.js";

/** @import { Picture } from "../game/pictures.js" */
/** @import { Revealed } from "./marks.js" */

/** Refusals that this page explains when it is loaded again. */
const EXPLAINED = ["gate_required", "practice_required", "suspended"];
const TAUGHT = `ringhunt:${document.body.dataset.player ?? ""}:hunt-taught`;

const { question, standing, mostTaps } = pageData("hunt");
const table = new HuntTable(find(".game"), mostTaps);
const session = new Session("play", table, question);

/**
 * @param {HTMLElement} screen
 * @returns {Promise<string | undefined>} Where the button that is pressed there goes.
 */
const choice = (screen) =>
  Promise.race([...screen.querySelectorAll("button")].filter((button) => !button.closest(".lesson")).map((button) => pressed(button).then(() => button.dataset.go)));

async function practise() {
  const score = await playPractice(table);
  const screen = openOutcome("drawn");
  showScore(score, gettext("These patches were drawn. Patients’ films are harder, and your taps on them count."));
  return choice(screen);
}

/**
 * @param {any} result
 * @param {Picture[]} pictures
 */
function report({ points, hunt, had_slide: hadSlide }, pictures) {
  showScore({ ...hunt, points }, hadSlide ? gettext("Scored on the secret controls among your patches.") : gettext("No slide is waiting, so these patches all came from the library."));
  find(".lesson-why").replaceChildren(hunt.mistakes?.length ? whyButton(hunt.mistakes) : "");
  /** @type {(Revealed[] | null)[]} */ (hunt.revealed).forEach((revealed, place) => revealed && showLesson(pictures[place], revealed));
}

async function play() {
  const scoreboard = new Scoreboard(session.courier);
  let rounds = 0;
  for (;;) {
    showScreen(".game").dataset.part = "play";
    table.say("info", "target", gettext("Tap every parasite. Some patches have none."));
    const banked = await session.playFrame();
    table.sweep();
    if (!banked) continue;
    const round = rounds;
    const screen = openOutcome("play");
    // Without a connection the next round need not wait, and a late score goes to the scoreboard alone.
    void banked.result.then((result) => {
      if (result instanceof ApiError) return stop(result);
      scoreboard.add(result);
      if (round === rounds) report(result, banked.pictures);
    });
    await choice(screen);
    rounds++;
  }
}

/** @param {unknown} error */
function stop(error) {
  if (error instanceof ApiError && EXPLAINED.includes(error.body?.code)) location.reload();
  else session.stop(error);
}

async function run() {
  // Until now a press would have been lost.
  for (const button of find("#intro").querySelectorAll("button")) button.disabled = false;
  let next = await choice(showScreen("#intro"));
  if (next === "tutorial" || (standing !== "qualified" && !localStorage.getItem(TAUGHT))) {
    await playTutorial(table);
    localStorage.setItem(TAUGHT, "yes");
    if (next === "tutorial") next = "practice";
  }
  while (next === "practice") next = await practise();
  if (standing !== "qualified") {
    await pressed(find("button", showScreen("#gate")));
    await passGate(table);
    const screen = showScreen("#passed");
    celebrate(find(".emblem", screen));
    playSound("fanfare");
    await choice(screen);
  }
  await play();
}

run().catch(stop);
