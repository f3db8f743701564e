/** One cell, large, with every answer that a player can give. */

import { element, find, icon } from "../dom.js";
import { ANSWERS, classOf } from "./answers.js";
import { cellName } from "./board.js";
import { enlarge } from "./pictures.js";

/** @import { Answer } from "./answers.js" */
/** @import { Picture } from "./pictures.js" */
/**
 * @typedef {object} Subject
 * @property {Picture[]} pictures
 * @property {(index: number) => string} remark What is known or said of a cell, in words.
 * @property {((index: number, answer: Answer) => void) | null} answer Null when only looking.
 * @property {(index: number) => void} [leave] Called on closing, with the last cell shown.
 */

const ENLARGED_SIDE = 512;
const dialog = /** @type {HTMLDialogElement} */ (find("#magnifier"));
const choices = find(".magnifier-answers", dialog);

/** @type {Subject} */
let subject;
let shown = 0;

/**
 * @param {Subject} cells
 * @param {number} index
 */
export function magnify(cells, index) {
  if (dialog.open) return;
  subject = cells;
  choices.hidden = !subject.answer;
  show(index);
  dialog.showModal();
}

export const closeMagnifier = () => dialog.close();

/** @param {number} index */
function show(index) {
  const { pictures, remark } = subject;
  shown = (index + pictures.length) % pictures.length;
  find("h2", dialog).textContent = cellName(shown, remark(shown));
  find(".magnifier-view", dialog).replaceChildren(enlarge(pictures[shown], ENLARGED_SIDE));
}

for (const [answer, { label, icon: symbol }] of Object.entries(ANSWERS)) {
  const button = element("button", "button", symbol ? icon(symbol) : "", element("span", "", label));
  button.dataset.answer = answer;
  button.addEventListener("click", () => {
    dialog.close();
    subject.answer?.(shown, /** @type {Answer} */ (answer));
  });
  choices.append(button);
}

find("[data-step=previous]", dialog).addEventListener("click", () => show(shown - 1));
find("[data-step=next]", dialog).addEventListener("click", () => show(shown + 1));
dialog.addEventListener("close", () => subject.leave?.(shown));
dialog.addEventListener("keydown", (event) => {
  if (event.key === "ArrowLeft") show(shown - 1);
  else if (event.key === "ArrowRight") show(shown + 1);
  else if (event.key.toLowerCase() === "m" && !event.repeat) dialog.close();
  else if (!choices.hidden && !(event.ctrlKey || event.metaKey || event.altKey)) {
    /** @type {HTMLElement | null} */ (choices.querySelector(`[data-answer="${classOf(event)}"]`))?.click();
  }
  event.stopPropagation();
});
