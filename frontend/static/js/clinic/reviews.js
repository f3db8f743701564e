/** Sending reviews of the page's slide. */

import { ApiError, post } from "../api.js";
import { find } from "../dom.js";

/** @typedef {boolean | null} Label True is infected, and null takes a review back. */

/** @param {Map<number, Label>} labels */
export function postReviews(labels) {
  const reviews = [...labels].map(([cell, infected]) => ({ cell, infected }));
  return post(`${find("[data-slide-api]").dataset.slideApi}reviews/`, { reviews });
}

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
