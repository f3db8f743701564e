/** The hunt's gate: teaching patches, each gone over before the next. */

import { ApiError, get, post } from "../api.js";
import { find, icon, pageData } from "../dom.js";
import { shake } from "../game/effects.js";
import { whyButton } from "../game/lesson.js";
import { pressed, showScreen } from "../game/screens.js";
import { Session } from "../game/session.js";
import { playSound } from "../game/sound.js";

/** @import { Gate } from "../game/gate.js" */
/** @import { HuntTable } from "./table.js" */

const { question, mistakesAllowed } = pageData("hunt");
const ADDRESS = `/api/v1/gate/?question=${question}`;

/** @param {Gate} gate */
function renderLives({ mistakes_left: count }) {
  const hearts = Array.from({ length: mistakesAllowed }, () => icon("heart"));
  hearts.slice(count).forEach((heart) => heart.classList.add("lost"));
  find(".lives").replaceChildren(...hearts);
  find(".lives").setAttribute("aria-label", interpolate(ngettext("%(count)s mistake left", "%(count)s mistakes left", count), { count }, true));
}

/**
 * @param {Session<HuntTable>} session
 * @param {Gate} before
 * @returns {Promise<Gate | null>} Null if the patch was banked in another tab.
 */
async function playPatch(session, before) {
  const { table } = session;
  showScreen(".game").dataset.part = "gate";
  renderLives(before);
  table.showProgress(before.seen, before.total);
  table.say("info", "target", gettext("Tap every parasite. Some patches have none."));
  const banked = await session.playFrame(before.total - before.seen);
  if (!banked) return null;
  const result = await banked.result;
  if (result instanceof ApiError) throw result;

  const [revealed] = result.hunt.revealed;
  const count = result.gate.mistakes - before.mistakes;
  renderLives(result.gate);
  if (count) {
    shake(find(".lives"));
    playSound("mistake");
    table.say("bad", "alert", interpolate(ngettext("%(count)s mistake.", "%(count)s mistakes.", count), { count }, true), whyButton(result.hunt.mistakes));
  } else {
    table.say("good", "check", gettext("A clean patch!"));
  }
  await table.review(revealed);
  table.sweep();
  return result.gate;
}

/**
 * Resolves once the gate is passed.
 * @param {HuntTable} table
 */
export async function passGate(table) {
  const session = new Session("gate", table, question);
  /** @returns {Promise<Gate>} */
  const fetchGate = () => session.courier.ask(() => get(ADDRESS));
  /** @param {unknown} error Another tab or device may have ended the attempt. */
  const catchUp = (error) => {
    if (error instanceof ApiError && ["gate_passed", "gate_failed"].includes(error.body?.code)) return null;
    throw error;
  };

  let gate = await fetchGate();
  while (!gate.passed) {
    if (gate.failed) {
      await pressed(find("button", showScreen("#failed")));
      session.forgetUpcoming();
    }
    const step = gate.failed ? session.courier.ask(() => post(ADDRESS)) : playPatch(session, gate);
    gate = (await step.catch(catchUp)) ?? (await fetchGate());
  }
}
