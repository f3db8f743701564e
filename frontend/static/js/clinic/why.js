/** The dialog that shows one cell, in its field and with its reasons. */

import { element, find, icon } from "../dom.js";
import { fetchPage } from "../live.js";
import { changesIn, explain, labelOf } from "./reviews.js";

/**
 * Open `data-why` links in the dialog, and pass what the cell's review buttons say to `review`.
 * @param {(cell: HTMLElement, label: import("./reviews.js").Label) => unknown} review
 */
export function explainCells(review) {
  const dialog = /** @type {HTMLDialogElement} */ (find("#cell-dialog"));
  const body = find(".dialog-body", dialog);

  /** @param {string} url */
  async function open(url) {
    const waiting = element("div", "state", element("span", "spinner"));
    body.replaceChildren(waiting);
    dialog.showModal();
    const cell = (await fetchPage(url).catch(() => null))?.getElementById("cell");
    const failed = element("p", "", gettext("The cell could not be loaded. Close this and try again."));
    waiting.replaceWith(cell ?? element("div", "state failed", icon("offline"), failed));
  }

  /** @param {HTMLElement} button */
  async function press(button) {
    const cell = find("#cell");
    cell.querySelector("[role=alert]")?.remove();
    try {
      await review(cell, labelOf(button.dataset.review));
      dialog.close();
    } catch (error) {
      const [change] = changesIn(error);
      if (change) cell.dataset.version = change.version;
      const overtaken = gettext("Not saved. Since you opened this cell: %(text)s. Choose again to overrule that.");
      const message = element("p", "message bad", change ? interpolate(overtaken, { text: change.text }, true) : explain(error));
      message.role = "alert";
      button.parentElement?.after(message);
    }
  }

  document.addEventListener("click", (event) => {
    if (!(event.target instanceof Element) || event.defaultPrevented) return;
    const url = event.target.closest("[data-why]")?.getAttribute("href");
    const button = event.target.closest("[data-review]");
    if (url && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      open(url);
    } else if (button instanceof HTMLElement) {
      press(button);
    } else if (event.target === dialog || event.target.closest("dialog a")) {
      dialog.close();
    }
  });
}
