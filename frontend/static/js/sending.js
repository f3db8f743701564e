/** Requests that report their progress, and are sent again if the connection drops. */

import { ApiError, csrfToken } from "./api.js";

const PAUSES_MS = [1000, 3000, 8000];
// A phone that loses its signal leaves an upload hanging. A large zip may take this long to store.
const STALL_MS = 90_000;

/**
 * @typedef {object} Options
 * @property {Record<string, string>} [headers]
 * @property {(share: number) => void} [onProgress]
 */

/**
 * Post, with a few retries. The server must take a repeat for what it is.
 * @param {string} url
 * @param {FormData} data
 * @param {Options} [options]
 * @returns {Promise<any>}
 * @throws {ApiError}
 */
export async function send(url, data, options = {}) {
  for (const pause of PAUSES_MS) {
    try {
      return await sendOnce(url, data, options);
    } catch (error) {
      if (!(error instanceof ApiError && error.temporary)) throw error;
      options.onProgress?.(0);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
  return sendOnce(url, data, options);
}

/**
 * @param {string} url
 * @param {FormData} data
 * @param {Options} options
 */
function sendOnce(url, data, { headers = {}, onProgress }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // `fetch` cannot say how much it has sent.
    let watchdog = 0;
    const watch = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => request.abort(), STALL_MS);
    };
    request.open("POST", url);
    request.responseType = "json";
    for (const [name, value] of Object.entries({ ...headers, "X-CSRFToken": csrfToken() })) {
      request.setRequestHeader(name, value);
    }
    request.upload.onprogress = (event) => {
      watch();
      onProgress?.(event.loaded / event.total);
    };
    request.onloadend = () => {
      clearTimeout(watchdog);
      if (request.status < 300 && request.response) resolve(request.response);
      else reject(new ApiError(request.status < 300 ? 0 : request.status, request.response));
    };
    watch();
    request.send(data);
  });
}
