/** Tiles that are still on their way. */

import { find } from "../dom.js";

const RETRY_MS = 3000;

/**
 * Keep each holder `aria-busy` until its tile shows, and ask again for a tile that fails.
 * @param {HTMLElement[]} holders
 * @param {() => void} onArrival
 */
export function awaitTiles(holders, onArrival) {
  for (const holder of holders) {
    const tile = /** @type {HTMLImageElement} */ (find(".tile", holder));
    if (tile.complete && tile.naturalWidth) continue;
    const retry = () => setTimeout(() => tile.setAttribute("src", tile.getAttribute("src") ?? ""), RETRY_MS);
    holder.ariaBusy = "true";
    tile.addEventListener("error", retry);
    tile.addEventListener("load", () => {
      holder.ariaBusy = null;
      onArrival();
    });
    if (tile.complete) retry();
  }
}
