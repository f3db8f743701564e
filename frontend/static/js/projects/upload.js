/** Sends examples or pictures as soon as they are chosen. */

import { onFiles, pathOf } from "../choosing.js";
import { find } from "../dom.js";
import { refresh } from "../live.js";
import { send } from "../sending.js";
import { explain, warn } from "./trouble.js";

// Small, so that a dropped connection loses little.
const BATCH_FILES = 200;
const BATCH_BYTES = 10_000_000;
const MULTIPART_BYTES = 10_000;

/** @param {File} file */
const isTable = (file) => /\.[ct]sv$/i.test(file.name);

/**
 * @param {HTMLElement} area
 * @param {string} url
 */
export function uploadTo(area, url) {
  const bar = /** @type {HTMLProgressElement} */ (find("progress", area));
  /** @type {File[]} */
  let waiting = [];
  let isSending = false;

  function nextBatch() {
    // A table names pictures, so it must come after them.
    waiting.sort((a, b) => Number(isTable(a)) - Number(isTable(b)));
    let bytes = 0;
    return waiting.slice(0, BATCH_FILES).filter((file, place) => (bytes += file.size) <= BATCH_BYTES || place === 0);
  }

  /** @param {File[]} batch */
  async function sendBatch(batch) {
    const data = new FormData();
    for (const file of batch) {
      data.append("files", file);
      data.append("paths", pathOf(file));
    }
    const [before, bytes] = [bar.value, batch.reduce((sum, file) => sum + file.size, 0)];
    await send(url, data, { onProgress: (share) => (bar.value = before + share * bytes) });
  }

  async function sendAll() {
    if (isSending) return;
    isSending = true;
    Object.assign(bar, { value: 0, max: waiting.reduce((sum, file) => sum + file.size, 1) });
    find("#sending").hidden = false;
    find("#retry").hidden = true;
    while (waiting.length) {
      const batch = nextBatch();
      try {
        await sendBatch(batch);
      } catch (error) {
        explain(error);
        const { temporary, signedOut } = /** @type {import("../api.js").ApiError} */ (error);
        if (temporary || signedOut) break;
      }
      waiting = waiting.filter((file) => !batch.includes(file));
      void refresh();
    }
    isSending = false;
    find("#sending").hidden = true;
    find("#retry").hidden = !waiting.length;
  }

  onFiles(area, (files) => {
    const most = Number(area.dataset.maxBytes) - MULTIPART_BYTES;
    const tooLarge = files.find((file) => file.size > most);
    warn(tooLarge ? `${tooLarge.name}: ${gettext("Too large to send. Split it into smaller zips.")}` : "");
    waiting = waiting.concat(files.filter((file) => file.size <= most));
    void sendAll();
  });
  find("#retry").addEventListener("click", () => {
    warn("");
    void sendAll();
  });
  addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());
}
