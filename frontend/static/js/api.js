/** Calls to the site's own API, as the signed-in user. */

/** A refusal from the server or, with status 0, no answer at all. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {any} body The parsed JSON of the refusal, if it had any.
   */
  constructor(status, body) {
    super(body?.detail ?? (status ? `HTTP ${status}` : "No connection"));
    this.status = status;
    this.body = body;
  }

  /** Whether the same request may succeed later. */
  get temporary() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }

  /** Whether signing in again may help: the session, or its CSRF cookie, has gone. */
  get signedOut() {
    return this.status === 401 || this.status === 403;
  }
}

// A phone that loses its signal leaves requests hanging instead of failing them.
const TIMEOUT_MS = 20_000;

export function csrfToken() {
  // Signing in from another tab changes the cookie, and leaves this page's own token stale.
  const fromCookie = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  return fromCookie ?? document.querySelector("[name=csrfmiddlewaretoken]")?.getAttribute("value") ?? "";
}

/**
 * Send a request and return the parsed JSON, the Blob of an image, or null for an empty answer.
 * @param {string} method
 * @param {string} url
 * @param {object | FormData} [data]
 * @returns {Promise<any>}
 * @throws {ApiError}
 */
export async function request(method, url, data) {
  const isUpload = data instanceof FormData;
  /** @type {Record<string, string>} */
  const headers = { "X-CSRFToken": csrfToken() };
  if (data && !isUpload) headers["Content-Type"] = "application/json";

  let response;
  let body = null;
  try {
    response = await fetch(url, {
      method,
      headers,
      body: isUpload ? data : JSON.stringify(data),
      signal: isUpload ? null : AbortSignal.timeout?.(TIMEOUT_MS),
    });
    const type = response.headers.get("Content-Type") ?? "";
    if (type.includes("json")) body = await response.json();
    else if (type.startsWith("image/")) body = await response.blob();
  } catch {
    throw new ApiError(0, null);
  }
  if (!response.ok) throw new ApiError(response.status, body);
  // A Wi-Fi portal answers every address with a page of its own, which is no receipt.
  if (body === null && response.status !== 204) throw new ApiError(0, null);
  return body;
}

/** @param {string} url */
export const get = (url) => request("GET", url);

/**
 * @param {string} url
 * @param {object | FormData} [data]
 */
export const post = (url, data = {}) => request("POST", url, data);
