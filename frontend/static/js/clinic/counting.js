/** A count in progress, which this device keeps until it is saved, and its counting rule. */

/** @typedef {Record<string, string>} Totals As they stand in their boxes. Empty is "not counted". */
/**
 * @typedef {object} Rule
 * @property {number} whiteCells
 * @property {number} whiteCellsIfFew
 * @property {number} fewParasites
 * @property {number} fields
 * @property {number} redCells
 * @property {number} whiteCellsPerUl
 */

const UNDO_STEPS = 300;

/**
 * A total as a number, with any thousands separators dropped. NaN if it is not a whole number.
 * @param {string | undefined} text
 */
export function numberOf(text = "") {
  const plain = text.normalize("NFKC").trim();
  return /^(\d*|[1-9]\d{0,2}([ ,.']\d{3})+)$/.test(plain) ? Number(plain.replace(/\D/g, "")) : NaN;
}

export class Count {
  /** @type {Totals[]} */
  earlier = [];
  isKept = true;

  /**
   * @param {string} key Its place in the browser's storage.
   * @param {Totals} totals The saved tally's.
   * @param {string} version The slide's, when the count began.
   */
  constructor(key, totals, version) {
    this.key = key;
    this.totals = totals;
    this.version = version;
    this.restore();
  }

  restore() {
    try {
      Object.assign(this, JSON.parse(localStorage.getItem(this.key) ?? "{}"));
    } catch {
      this.isKept = false;
    }
  }

  /**
   * @param {Totals} totals
   * @param {boolean} [isNewStep] If not, one undo takes back both this change and the last.
   */
  set(totals, isNewStep = true) {
    if (isNewStep) this.earlier = [...this.earlier.slice(-UNDO_STEPS), this.totals];
    this.totals = totals;
    this.keep();
  }

  /** @param {Record<string, number>} steps */
  add(steps) {
    const sums = Object.entries(steps).map(([name, step]) => [name, String((numberOf(this.totals[name]) || 0) + step)]);
    this.set({ ...this.totals, ...Object.fromEntries(sums) });
  }

  undo() {
    this.set(this.earlier.pop() ?? this.totals, false);
  }

  keep() {
    try {
      localStorage.setItem(this.key, JSON.stringify({ totals: this.totals, earlier: this.earlier, version: this.version }));
    } catch {
      this.isKept = false;
    }
  }

  forget() {
    this.earlier = [];
    if (this.isKept) localStorage.removeItem(this.key);
  }

  /** @param {string} name */
  of(name) {
    return numberOf(this.totals[name]) || 0;
  }

  /**
   * Which total ends the count, and at what number.
   * @param {string} film
   * @param {Rule} rule
   * @returns {[string, number]}
   */
  goal(film, rule) {
    if (film === "thin") return ["red_cells", rule.redCells];
    if (!this.of("parasites") && !this.of("gametocytes")) return ["fields", rule.fields];
    return ["white_cells", this.of("parasites") < rule.fewParasites ? rule.whiteCellsIfFew : rule.whiteCells];
  }
}
