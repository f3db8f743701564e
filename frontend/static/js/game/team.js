/** A team's page: copying its link, and asking before what cannot be undone. */

import { find } from "../dom.js";

for (const form of document.querySelectorAll("form[data-confirm]")) {
  form.addEventListener("submit", (event) => {
    if (!confirm(form.getAttribute("data-confirm") ?? "")) event.preventDefault();
  });
}

document.querySelector(".copy")?.addEventListener("click", () => {
  /** @type {HTMLInputElement} */ (find("#joining-link")).select();
  // A classroom's site is often on plain HTTP, where navigator.clipboard does not exist.
  if (document.execCommand("copy")) find(".copy span").textContent = gettext("Copied");
});
