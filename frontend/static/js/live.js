/** Keeping a page up to date. The server renders it again, and its `data-live` parts are swapped. */

import { find } from "./dom.js";

const TIMEOUT_MS = 20_000;
const RETRY_SECONDS = 5;

let latest = 0;
let timer = 0;
let source = location.href;
/** @type {(page: Document) => void} */
let onFresh = () => {};

/**
 * Another of the site's pages. A redirect, which leads to signing in, is a failure.
 * @param {string} url
 */
export async function fetchPage(url) {
  const response = await fetch(url, { redirect: "error", signal: AbortSignal.timeout?.(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Bring the page up to date now. */
export async function refresh() {
  clearTimeout(timer); // Or it could overtake this, and leave the caller with the old page.
  const mine = ++latest;
  const page = await fetchPage(source).catch(() => null);
  if (mine !== latest) return;
  find("#stale").hidden = page !== null;
  for (const part of document.querySelectorAll("[data-live]:not(dialog *)")) {
    const fresh = page?.getElementById(part.id);
    if (fresh && !fresh.isEqualNode(part)) swap(part, fresh);
  }
  if (page) onFresh(page);
  keepFresh();
}

/**
 * Refresh from another address, for a script that keeps a part of the page up to date itself.
 * @param {string} url
 * @param {(page: Document) => void} update
 */
export function follow(url, update) {
  [source, onFresh] = [url, update];
  keepFresh();
}

/** Refresh after as many seconds as the page's `data-refresh` says, and so on. */
export function keepFresh() {
  clearTimeout(timer);
  const asked = document.querySelector("[data-refresh]")?.getAttribute("data-refresh");
  const seconds = find("#stale").hidden ? Number(asked) : RETRY_SECONDS;
  if (!seconds) return;
  timer = setTimeout(() => {
    if (document.hidden || document.querySelector("dialog[open]")) keepFresh();
    else refresh();
  }, seconds * 1000);
}

/**
 * @param {Element} part
 * @param {HTMLElement} fresh
 */
function swap(part, fresh) {
  const focused = part.contains(document.activeElement) && document.activeElement?.getAttribute("href");
  part.replaceWith(fresh);
  const link = focused && fresh.querySelector(`[href="${CSS.escape(focused)}"]`);
  if (link instanceof HTMLElement || link instanceof SVGElement) link.focus({ preventScroll: true });
}
