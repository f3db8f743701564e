/** Which suspects have been on the screen. Nobody may reject a cell that they have not seen. */

import { find } from "../dom.js";

// A tile's rim is black, so a cell is in view though this share of it is not.
const RIM = 0.12;

/**
 * The suspects that have not been seen yet. The set shrinks as the reviewer scrolls.
 * @param {HTMLElement[]} suspects
 * @param {HTMLElement} panel On a phone it lies over the bottom of the board.
 * @param {() => void} onChange
 */
export function watchUnseen(suspects, panel, onChange) {
  const unseen = new Set(suspects);

  function look() {
    const cover = panel.getBoundingClientRect();
    const before = unseen.size;
    for (const suspect of unseen) {
      const { top, bottom, left, height } = find(".pick", suspect).getBoundingClientRect();
      const floor = cover.left > left ? innerHeight : Math.min(cover.top, innerHeight);
      // On a very short screen no tile fits whole, so filling the room that there is must do.
      const shown = Math.min(bottom, floor) - Math.max(top, 0);
      if (shown >= (1 - RIM) * Math.min(height, floor)) unseen.delete(suspect);
    }
    if (unseen.size < before) onChange();
  }

  addEventListener("scroll", look, { passive: true });
  addEventListener("resize", look);
  new ResizeObserver(look).observe(panel); // Which also takes the first look.
  return unseen;
}
