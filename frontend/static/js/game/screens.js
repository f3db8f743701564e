/** A table page shows one of its screens at a time: the table, or what comes before or after. */

import { find } from "../dom.js";

/** @param {string} selector A child of the page's `main`. */
export function showScreen(selector) {
  const screen = find(selector);
  for (const other of document.querySelectorAll("main > :is(section, .game, .lessons)")) {
    other.toggleAttribute("hidden", other !== screen);
  }
  // The focused button has just gone, so a keyboard or screen reader needs a new place to stand.
  /** @type {HTMLElement | null} */ (screen.querySelector("h1[tabindex]"))?.focus();
  return screen;
}

/**
 * @param {HTMLElement} button
 * @returns {Promise<unknown>}
 */
export const pressed = (button) =>
  new Promise((resolve) => button.addEventListener("click", resolve, { once: true }));
