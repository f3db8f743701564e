/** The console's pages work without this. It adds Copy buttons, asks before drastic steps, and follows progress. */

import { keepFresh } from "./clinic/live.js";

for (const holder of document.querySelectorAll(".copy")) {
  const field = holder.querySelector("input");
  const button = holder.querySelector("button");
  if (!field || !button) continue;
  field.addEventListener("focus", () => field.select());
  button.hidden = !window.isSecureContext; // Over plain HTTP a page has no clipboard.
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(field.value);
    button.textContent = button.dataset.copied ?? "";
  });
}

document.addEventListener("submit", (event) => {
  const question = event.target instanceof HTMLElement && event.target.dataset.confirm;
  if (question && !window.confirm(question)) event.preventDefault();
});

if (document.querySelector("[data-refresh]")) keepFresh();
