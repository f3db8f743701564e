/** A barcode scanner is a keyboard. What it types outside any box goes to the scanner's box. */

import { find } from "../dom.js";

const box = /** @type {HTMLInputElement} */ (find("#scanned"));

window.addEventListener("keydown", (event) => {
  const isInBox = event.target instanceof Element && event.target.matches("input, select, textarea");
  if (isInBox || !/^\S$/u.test(event.key) || event.ctrlKey || event.metaKey) return;
  box.value = "";
  box.focus();
});
// Going back would otherwise leave the last accession in front of the next.
window.addEventListener("pageshow", () => (box.value = ""));
