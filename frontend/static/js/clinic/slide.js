/** What a slide's pages do unless they have a script of their own. */

import { keepFresh, refresh } from "../live.js";
import "./printing.js";
import { postReviews } from "./reviews.js";
import { explainCells } from "./why.js";

keepFresh();
explainCells(async (cell, label) => {
  await postReviews(new Map([[cell, label]]));
  // Undoing a mark removes its cell, and so that cell's own page.
  if (label === null && cell.dataset.field && !cell.closest("dialog")) location.assign(cell.dataset.field);
  else await refresh();
});
