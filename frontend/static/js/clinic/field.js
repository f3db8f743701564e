/** A thin field: marking a parasite that the cutter missed. */

import { post } from "../api.js";
import { find } from "../dom.js";
import { refresh } from "../live.js";
import { explain, postReviews } from "./reviews.js";
import { aimAtMiddle, say, viewer, watchTaps } from "./viewer.js";

const markButton = find("#mark");
const usualHint = find("#marking").textContent;
const isMarking = () => markButton.ariaPressed === "true";

/** @param {boolean} on */
function setMarking(on) {
  markButton.ariaPressed = String(on);
  viewer.classList.toggle("marking", on);
  say(on ? gettext("Tap the middle of the infected cell, or aim with the arrow keys and press Enter.") : usualHint);
  if (!on) return;
  viewer.focus({ preventScroll: true });
  aimAtMiddle();
}

/**
 * @param {number} x In pixels of the field.
 * @param {number} y
 */
async function mark(x, y) {
  setMarking(false);
  say(gettext("Saving…"));
  try {
    const cell = await post(viewer.dataset.marks ?? "", { x, y });
    await refresh();
    const words = cell.is_marked
      ? gettext("Added as a parasite. You can undo that below the field.")
      : gettext("That cell was already counted, and is now confirmed as a parasite. Choose it to take that back.");
    say(words, "text-good");
  } catch (error) {
    say(explain(error), "text-bad");
  }
}

/** @param {HTMLElement} button It has the marked cell's id and version. */
async function unmark(button) {
  try {
    await postReviews(new Map([[button, null]]));
    say(gettext("The mark and its cell are gone."), "text-good");
  } catch (error) {
    say(explain(error), "text-bad");
  }
  await refresh();
}

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("[data-unmark]");
  if (button instanceof HTMLElement) unmark(button);
});
watchTaps(isMarking, mark);
viewer.addEventListener("keydown", (event) => event.key === "Escape" && isMarking() && setMarking(false));
markButton.addEventListener("click", () => setMarking(!isMarking()));
