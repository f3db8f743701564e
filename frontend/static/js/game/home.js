/** The home page's puzzle: one infected cell among seven. */

import { find } from "../dom.js";
import { celebrate, inject, shake } from "./effects.js";

const words = find("#teaser-words");

for (const cell of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".eyepiece .cell"))) {
  cell.addEventListener("click", () => {
    if ("infected" in cell.dataset) {
      cell.classList.add("revealed", "good");
      words.className = "good";
      words.textContent = gettext("That’s it! The dot with a blue loop is a malaria parasite, called a ring.");
      inject(cell);
      celebrate(cell);
    } else {
      words.className = "warn";
      words.textContent = gettext("That one is healthy. Look for a purple dot with a blue loop.");
      shake(cell);
    }
  });
}
