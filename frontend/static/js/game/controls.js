/** The table's buttons and keys, and the dialogs that open over it. */

import { find, icon } from "../dom.js";
import { classOf } from "./answers.js";
import { soundIsOn, toggleSound } from "./sound.js";

/** @import { Tool } from "./table.js" */

/**
 * @param {HTMLElement} root
 * @param {object} table
 * @param {(tool: Tool) => void} [table.choose] Pick a tool up for the next tap.
 * @param {Record<string, () => void>} table.keys Those that only this table has.
 * @param {(answer: string) => void} [table.paint] A class's key was pressed.
 * @param {() => void} table.undo
 * @param {() => void} table.bank
 * @param {() => void} table.focus Move the focus to the board.
 */
export function wireControls(root, table) {
  const guide = /** @type {HTMLDialogElement} */ (find("#guide"));
  const openGuide = () => guide.showModal();

  for (const button of root.querySelectorAll("[data-tool]")) {
    const tool = /** @type {Tool} */ (button.getAttribute("data-tool"));
    button.addEventListener("click", () => table.choose?.(tool));
  }
  find(".undo", root).addEventListener("click", table.undo);
  find(".bank", root).addEventListener("click", table.bank);
  find(".open-guide", root).addEventListener("click", openGuide);
  wireSound(find(".sound", root));
  document.querySelectorAll("dialog").forEach(closeOnBackdrop);

  /** @type {Record<string, () => void>} */
  const shortcuts = { b: table.bank, g: openGuide, z: table.undo, ...table.keys };
  document.addEventListener("pointerdown", () => delete root.dataset.keyboard);
  document.addEventListener("keydown", (event) => {
    if (!root.offsetParent || document.querySelector("dialog[open], .menu[open]")) return;
    root.dataset.keyboard = "true";
    const key = event.key.toLowerCase();
    const chosen = classOf(event);
    if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
    if (key.startsWith("arrow") && !event.defaultPrevented) {
      event.preventDefault();
      table.focus();
    } else if (chosen && !event.repeat) {
      event.preventDefault();
      table.paint?.(chosen);
    } else if (key in shortcuts && !event.repeat) {
      event.preventDefault();
      shortcuts[key]();
    }
  });
  // Held down, Enter would bank frame after frame.
  root.addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && event.preventDefault());
}

/** @param {HTMLElement} button */
function wireSound(button) {
  const render = () => {
    button.setAttribute("aria-pressed", String(soundIsOn()));
    button.replaceChildren(icon(soundIsOn() ? "sound" : "muted"));
  };
  button.addEventListener("click", () => {
    toggleSound();
    render();
  });
  render();
}

/** @param {HTMLDialogElement} dialog Has no padding, so only the backdrop's clicks land on it. */
function closeOnBackdrop(dialog) {
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
}
