/** The window on the board: how large its cells are, and which of them have been on the screen. */

const COLUMN_CHOICES = [3, 4, 5, 6, 8, 12];
const LARGEST_CELL = 184; // For a tile of 128 pixels. A larger picture is shown up to its own size.
// A tile has 128 pixels, and a phone shows two or three for each of these. Below this the board scrolls.
const SMALLEST_CELL = 56;
// A tile's rim is black, so a cell is in view though this share of each side is not.
const RIM = 0.08;

export class View {
  /** @type {HTMLElement[]} */
  #cells = [];
  /** @type {Set<number>} The cells that have not been on the screen yet. */
  unseen = new Set();
  #pixels = 0;
  #field;
  #onLook;

  /**
   * @param {HTMLElement} field Holds the board.
   * @param {() => void} onLook Called when `unseen` may have changed.
   */
  constructor(field, onLook) {
    this.#field = field;
    this.#onLook = onLook;
    new ResizeObserver(() => {
      this.fit(this.#cells.length);
      this.look();
    }).observe(field);
    addEventListener("scroll", () => this.look(), { capture: true, passive: true });
    // Zoomed in with two fingers, a phone shows only part of the page.
    for (const change of ["scroll", "resize"]) visualViewport?.addEventListener(change, () => this.look());
  }

  /**
   * Choose the grid that gives the largest cells on this screen.
   * @param {number} count
   * @param {number} [pixels] A picture's side.
   */
  fit(count, pixels = this.#pixels) {
    this.#pixels = pixels;
    if (!count) return;
    const { offsetWidth: width, offsetHeight: height } = this.#field;
    /** @param {number} columns */
    const side = (columns) => Math.min(width / columns, height / Math.ceil(count / columns), Math.max(LARGEST_CELL, pixels));
    let columns = COLUMN_CHOICES.reduce((a, b) => (side(b) > side(a) ? b : a));
    let cell = side(columns);
    if (cell < SMALLEST_CELL) {
      // Two and a half rows where there is room, so that the half row shows that the board goes on.
      cell = Math.max(SMALLEST_CELL, Math.min(height / 2.5, width / 4));
      columns = Math.max(1, Math.floor((width - this.#scrollbar) / cell));
    }
    this.#field.style.setProperty("--columns", String(columns));
    this.#field.style.setProperty("--cell", `${Math.floor(cell)}px`);
  }

  /** @param {HTMLElement[]} cells Newly dealt. */
  watch(cells) {
    this.#cells = cells;
    this.unseen = new Set(cells.keys());
    requestAnimationFrame(() => {
      this.#field.scrollTop = 0;
      this.look();
    });
  }

  /** Note which cells are on the screen now. */
  look() {
    if (!visualViewport || !this.#field.offsetParent) return;
    const { offsetLeft, offsetTop, width, height } = visualViewport;
    const windows = [this.#field.getBoundingClientRect(), new DOMRect(offsetLeft, offsetTop, width, height)];
    for (const index of this.unseen) {
      const cell = this.#cells[index].getBoundingClientRect();
      if (windows.every((outer) => holds(outer, cell))) this.unseen.delete(index);
    }
    this.#onLook();
  }

  /** Scroll to the first cell that has not been seen. */
  showMore() {
    this.#cells[Math.min(...this.unseen)].scrollIntoView({ block: "start", inline: "nearest" });
    this.look();
  }

  get #scrollbar() {
    return this.#field.offsetWidth - this.#field.clientWidth;
  }
}

/**
 * @param {DOMRect} outer
 * @param {DOMRect} cell
 */
function holds(outer, cell) {
  const outside = [outer.left - cell.left, outer.top - cell.top, cell.right - outer.right, cell.bottom - outer.bottom];
  return Math.max(...outside) <= RIM * cell.width;
}
