import { ApiError } from "../api.js";
import { find } from "../dom.js";

const notice = find("#trouble");

/** @param {string} words Empty to take the notice away. */
export function warn(words) {
  notice.textContent = words;
  notice.hidden = !words;
}

/** @param {unknown} error */
export function explain(error) {
  if (!(error instanceof ApiError)) throw error;
  if (error.signedOut) warn(gettext("You are signed out. Sign in again in another tab, then try again."));
  else if (error.temporary) warn(gettext("The connection dropped. Try again: nothing will be added twice."));
  else warn(error.body?.detail ?? Object.values(error.body ?? {}).flatMap((each) => Object.values(each)).join(" "));
}
