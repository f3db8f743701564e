/** Why a cell is what it is, in the dialog of game/lesson_dialog.html. A button with `data-lesson` opens it. */

import { get } from "../api.js";
import { element, find } from "../dom.js";
import { decodePicture } from "./pictures.js";

/** @typedef {{name: string, jpeg: string, spot: [number, number] | null, is_drawn: boolean}} Shown */
/** @typedef {{cell: Shown, other: Shown | null, answer: string, remarks: string[], note: string, note_page: string | null}} Explanation */

const dialog = /** @type {HTMLDialogElement} */ (find("#lesson"));
/** @type {string[]} */
let tiles = [];
let shown = 0;

/**
 * @param {string[]} addresses Of the cells' pictures.
 * @param {number} [first]
 */
export function openLesson(addresses, first = 0) {
  tiles = addresses;
  for (const step of dialog.querySelectorAll("[data-step]")) step.toggleAttribute("hidden", tiles.length < 2);
  void show(first);
  if (!dialog.open) dialog.showModal();
}

/** @param {string[]} addresses */
export function whyButton(addresses) {
  const button = element("button", "button small", gettext("Why?"));
  button.addEventListener("click", () => openLesson(addresses));
  return button;
}

/** @param {number} index */
async function show(index) {
  shown = (index + tiles.length) % tiles.length;
  const address = tiles[shown];
  find(".lesson-place", dialog).textContent = tiles.length > 1 ? `${shown + 1} / ${tiles.length}` : "";
  dialog.dataset.state = "loading";
  try {
    /** @type {Explanation} */
    const found = await get(`${address}explanation/`);
    const pictures = await Promise.all([found.cell, found.other].map((each) => each && picture(each)));
    if (address === tiles[shown]) render(found, pictures);
  } catch {
    if (address === tiles[shown]) dialog.dataset.state = "failed";
  }
}

/** @param {Shown} cell */
async function picture({ jpeg, spot, is_drawn: isDrawn }) {
  const view = element("div", "lesson-view", await decodePicture(jpeg));
  if (isDrawn) view.append(element("span", "badge", gettext("Drawn")));
  if (spot) {
    const circle = element("span", "lesson-spot");
    Object.assign(circle.style, { left: `${100 * spot[0]}%`, top: `${100 * spot[1]}%` });
    view.append(circle);
  }
  return view;
}

/**
 * @param {Explanation} found
 * @param {(HTMLElement | null)[]} pictures
 */
function render({ cell, other, answer, remarks, note, note_page: notePage }, pictures) {
  dialog.querySelectorAll("figure").forEach((figure, place) => {
    figure.hidden = !pictures[place];
    find(".lesson-view", figure).replaceWith(pictures[place] ?? element("div", "lesson-view"));
    find("b", figure).textContent = [cell, other][place]?.name ?? "";
  });
  const said = answer && answer !== cell.name ? [interpolate(gettext("You said: %(answer)s."), { answer }, true)] : [];
  find(".lesson-words", dialog).textContent = [...said, ...remarks].join(" ");
  Object.assign(find(".lesson-note", dialog), { textContent: note, hidden: !note });
  Object.assign(find(".lesson-edit", dialog), { href: notePage ?? "", hidden: !notePage });
  dialog.dataset.state = "ready";
}

find("[data-step=previous]", dialog).addEventListener("click", () => show(shown - 1));
find("[data-step=next]", dialog).addEventListener("click", () => show(shown + 1));
find(".retry", dialog).addEventListener("click", () => show(shown));
dialog.addEventListener("keydown", (event) => {
  if (event.key === "ArrowLeft") void show(shown - 1);
  else if (event.key === "ArrowRight") void show(shown + 1);
  event.stopPropagation();
});
document.addEventListener("click", ({ target }) => {
  if (target === dialog) return dialog.close(); // It has no padding, so that was its backdrop.
  const button = target instanceof Element && target.closest("[data-lesson]");
  if (!button) return;
  const all = [...(button.closest("ul") ?? document).querySelectorAll("[data-lesson]")];
  openLesson(all.map((each) => each.getAttribute("data-lesson") ?? ""), all.indexOf(button));
});
