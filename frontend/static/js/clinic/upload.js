/** Opening a slide and sending its files, each with its progress. */

import { ApiError, request } from "../api.js";
import { element, find } from "../dom.js";
import { onFiles } from "../choosing.js";
import { follow, keepFresh, refresh } from "../live.js";
import { send } from "../sending.js";

/**
 * @typedef {object} Item
 * @property {File} file
 * @property {HTMLElement} state Where its row shows its size, its progress or its fate.
 * @property {boolean} isSettled
 */

// Crops travel together, and a photograph alone, so that a dropped connection loses little.
const BATCH_FILES = 100;
const BATCH_BYTES = 3_000_000;
const MULTIPART_BYTES = 10_000;

const form = /** @type {HTMLFormElement} */ (find("#upload"));
const button = /** @type {HTMLButtonElement} */ (find("#send"));
const trouble = find("#trouble");
const list = find(".files", form);
const maxBytes = Number(find("#uploader").dataset.maxBytes) - MULTIPART_BYTES;
const { api = "", pages = "", key = "" } = form.dataset;
const [kilobytes, megabytes] = ["kilobyte", "megabyte"].map(
  (unit) => new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit, maximumFractionDigits: 1 }),
);

/** @type {Item[]} */
let items = [];
let slide = form.dataset.slide;
/** @type {FormData | undefined} The details of a try that may have got through unanswered. */
let unanswered;
const waiting = () => items.filter((item) => !item.isSettled);

/** @param {File[]} files */
function add(files) {
  for (const file of files) {
    const item = { file, state: element("span", "muted num", sizeOf(file)), isSettled: false };
    list.append(element("li", "", element("span", "", file.name), item.state));
    if (file.size <= maxBytes) items.push(item);
    else settle(item, gettext("Too large to send. Split it into smaller zips."), "text-bad");
  }
  trouble.hidden = true;
  render();
}

/** @param {File} file */
const sizeOf = ({ size }) => (size < 1e6 ? kilobytes.format(size / 1e3) : megabytes.format(size / 1e6));

/**
 * @param {Item} item
 * @param {string} words
 * @param {string} tone
 */
function settle(item, words, tone) {
  item.isSettled = true;
  item.state.textContent = words;
  item.state.className = tone;
}

function render() {
  const counts = { total: items.length, sent: items.length - waiting().length };
  const words = counts.sent ? gettext("%(sent)s of %(total)s sent") : ngettext("%(total)s file", "%(total)s files", counts.total);
  find("#chosen").hidden = !list.children.length;
  find("#chosen-count").textContent = interpolate(words, counts, true);
  find("#clear").hidden = button.disabled;
}

async function openSlide() {
  const details = new FormData(form);
  // The key stands for those details, so they are sent again as they were, and then corrected.
  if (!unanswered || unanswered.get("clinic") !== details.get("clinic")) unanswered = details;
  const opened = await send(api, unanswered, { headers: { "Idempotency-Key": key } }).catch((error) => {
    if (error.status === 400) unanswered = undefined;
    throw error;
  });
  if (unanswered !== details) {
    details.set("is_urgent", String(details.has("is_urgent")));
    await request("PATCH", `${api}${opened.id}/`, details);
  }
  find("#details").toggleAttribute("disabled", true);
  return String(opened.id);
}

function nextBatch() {
  let bytes = 0;
  return waiting()
    .slice(0, BATCH_FILES)
    .filter(({ file }, place) => (bytes += file.size) <= BATCH_BYTES || place === 0);
}

/**
 * @param {Item[]} batch
 * @param {string} film
 */
async function sendBatch(batch, film) {
  const data = new FormData();
  data.append("kind", new FormData(form).get("kind") ?? "auto");
  data.append("film", film);
  const bars = batch.map(({ file, state }) => {
    data.append("files", file);
    const bar = Object.assign(element("progress"), { value: 0, ariaLabel: file.name });
    state.replaceChildren(bar);
    return bar;
  });
  list.scrollTop = (batch[0].state.parentElement?.offsetTop ?? 0) - list.clientHeight / 2;
  const onProgress = (/** @type {number} */ share) => bars.forEach((bar) => (bar.value = share));
  const answer = await send(`${api}${slide}/files/`, data, { onProgress });
  batch.forEach((item, place) => {
    const { status, problem } = answer.files[place];
    if (problem) settle(item, problem, "text-bad");
    else if (status === "skipped") settle(item, gettext("Passed over"), "muted");
    else settle(item, gettext("Sent"), "text-good");
  });
}

/** @param {unknown} error */
function showTrouble(error) {
  if (!(error instanceof ApiError)) throw error;
  const fields = Object.entries(error.status === 400 ? (error.body ?? {}) : {});
  if (fields.filter(([name, messages]) => showFieldError(name, String(messages))).length) return;
  button.textContent = gettext("Try again");
  trouble.hidden = false;
  if (error.signedOut) trouble.textContent = gettext("You are signed out. Sign in again in another tab, then try again.");
  else if (error.temporary) trouble.textContent = gettext("The connection dropped. Try again: nothing will be added twice.");
  else trouble.textContent = error.message;
}

/**
 * @param {string} name
 * @param {string} message
 */
function showFieldError(name, message) {
  const input = form.elements.namedItem(name);
  if (!(input instanceof HTMLElement)) return false;
  input.before(element("p", "errorlist", message));
  input.ariaInvalid = "true";
  input.focus();
  return true;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  form.querySelectorAll(".errorlist").forEach((error) => error.remove());
  form.querySelectorAll("[aria-invalid]").forEach((input) => input.removeAttribute("aria-invalid"));
  trouble.hidden = items.length > 0;
  trouble.textContent = gettext("Choose the slide's images first.");
  if (!items.length) return;
  const film = String(new FormData(form).get("film"));
  button.disabled = true;
  button.textContent = gettext("Uploading…");
  try {
    slide ??= await openSlide();
    follow(`${pages}${slide}/files/`, () => {}); // For its count of cells.
    while (waiting().length) {
      render();
      await sendBatch(nextBatch(), film);
      if (waiting().length) refresh();
    }
    location.assign(`${pages}${slide}/`);
  } catch (error) {
    button.disabled = false;
    button.textContent = gettext("Upload");
    for (const { file, state } of waiting()) state.textContent = sizeOf(file);
    showTrouble(error);
  }
  render();
});
find("#clear").addEventListener("click", () => {
  items = [];
  list.replaceChildren();
  render();
});
addEventListener("beforeunload", (event) => slide && waiting().length && event.preventDefault());
onFiles(find(".dropzone"), add);
if (slide) keepFresh();
