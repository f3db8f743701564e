/** What a player can say of a cell, and how that compares with a teaching cell's label. */

/** @typedef {"healthy" | "infected" | "unsure" | "bad_crop" | "not_red_cell"} Answer */
/** @typedef {boolean | null} Truth Whether a teaching cell is infected. Null for any other cell. */
/** @typedef {{label: string, icon: string, tone: "good" | "bad" | "warn", mistake: boolean}} Verdict */

/** @type {Record<Answer, {label: string, icon: string}>} */
export const ANSWERS = {
  healthy: { label: gettext("Healthy"), icon: "bank" },
  infected: { label: gettext("Infected"), icon: "syringe" },
  unsure: { label: gettext("Can’t tell"), icon: "unsure" },
  bad_crop: { label: gettext("Bad crop"), icon: "crop" },
  not_red_cell: { label: gettext("Not a red cell"), icon: "ban" },
};

/**
 * What to tell the player about a cell. A healthy cell rightly banked needs no comment.
 * @param {Answer} answer
 * @param {Truth} truth
 * @returns {Verdict | null}
 */
export function judge(answer, truth) {
  if (truth === null || (!truth && answer === "healthy")) return null;
  if (truth && answer === "infected") return { label: gettext("Found"), icon: "check", tone: "good", mistake: false };
  if (truth) return { label: gettext("Missed"), icon: "alert", tone: "bad", mistake: true };
  return { label: gettext("Was healthy"), icon: "cross", tone: "warn", mistake: true };
}
