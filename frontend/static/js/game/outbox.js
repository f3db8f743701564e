/** Loaded by every page of a signed-in player, so that any of them sends what a game left unsent. */

import { Courier } from "./courier.js";
import { SavedAnswers } from "./saved.js";

export const saved = new SavedAnswers(document.body.dataset.player ?? "");
export const courier = new Courier(saved);

async function sendUnsent() {
  const wasOwed = await courier.sendUnsent();
  // A page of results was drawn without these answers.
  if (wasOwed && document.querySelector("[data-shows-results]")) location.reload();
}

void sendUnsent();
addEventListener("online", sendUnsent);
// Going back to a page brings it out of the browser's cache without running it again.
window.addEventListener("pageshow", (event) => event.persisted && sendUnsent());
