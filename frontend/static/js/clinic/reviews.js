/** Sending reviews and stages of the page's slide. */

import { ApiError, post } from "../api.js";
import { find } from "../dom.js";

const RETRY_MS = 3000;

/** @typedef {boolean | null} Label True is infected, and null takes a review back. */

/** @typedef {{ name: string, value: any, text: string, version: string }} Change */

/**
 * Each choice is sent with the version of its cell that the page shows.
 * @param {string} list The name of the endpoint, and of the list that it takes.
 * @param {string} field
 * @param {Map<HTMLElement, unknown>} choices By the element that has the cell's id and version.
 */
export async function postChoices(list, field, choices) {
  const rows = [...choices].map(([{ dataset }, choice]) => ({ cell: Number(dataset.cell), version: dataset.version, [field]: choice }));
  const slide = await post(`${find("[data-slide-api]").dataset.slideApi}${list}/`, { [list]: rows });
  for (const { dataset } of choices.keys()) dataset.version = slide.cell_versions[String(dataset.cell)];
}

/** @param {Map<HTMLElement, Label>} labels */
export const postReviews = (labels) => postChoices("reviews", "infected", labels);

/**
 * The reviews that someone else made first, if that is why a save was refused.
 * @param {unknown} error
 * @returns {Change[]}
 */
export const changesIn = (error) => (error instanceof ApiError && error.body?.changes) || [];

/**
 * @param {string | undefined} state As templates write it.
 * @returns {Label}
 */
export const labelOf = (state) => (state ? state === "infected" : null);

/**
 * Why a change was not saved, in words.
 * @param {unknown} error
 */
export function explain(error) {
  if (!(error instanceof ApiError)) throw error;
  if (error.signedOut) return gettext("Not saved: you are signed out. Sign in again in another tab.");
  if (error.temporary) return gettext("Not saved: the server did not answer.");
  return error.message;
}

/**
 * Whether a save that failed may succeed if it is sent again.
 * @param {unknown} error
 */
export const canRetry = (error) => error instanceof ApiError && (error.temporary || error.signedOut);

/**
 * Say why a save failed and that it will be sent again, and wait until it is time.
 * @param {unknown} error
 * @param {(text: string) => void} say
 */
export function waitToRetry(error, say) {
  say(`${explain(error)} ${gettext("Keep this page open: it is trying again.")}`);
  return new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}
