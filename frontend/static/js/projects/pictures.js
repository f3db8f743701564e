/** The pages of examples and of pictures: uploading, deciding, and the buttons that call the API. */

import { ApiError, request } from "../api.js";
import { find } from "../dom.js";
import { keepFresh, refresh } from "../live.js";
import { explain, warn } from "./trouble.js";
import { uploadTo } from "./upload.js";

const { api = "" } = find("#project").dataset;
const uploader = document.getElementById("uploader");

/**
 * Pressing the chosen class again gives the picture back to the crowd. Its card stays where it is,
 * so that the next click does not land on another picture.
 * @param {HTMLElement} button
 */
async function decide(button) {
  const card = /** @type {HTMLElement} */ (button.closest("[data-picture]"));
  const { picture, version } = card.dataset;
  const chosen = button.ariaPressed === "true" ? null : Number(button.dataset.decide);
  const now = await request("PUT", `${api}pictures/${picture}/`, { class_number: chosen, version });
  card.dataset.version = now.version;
  card.querySelector(".badge")?.remove();
  for (const each of card.querySelectorAll("[data-decide]")) each.ariaPressed = String(each === button && chosen !== null);
}

/** @param {HTMLElement} button Its `data-send` is a method and a path. */
async function sendAndRefresh(button) {
  const { send = "", class: chosen, confirm: question } = button.dataset;
  if (question && !confirm(question)) return;
  const [method, path] = send.split(" ");
  const given = button.parentElement?.dataset.given;
  await request(method, api + path, given === undefined ? undefined : { given_class: given, class_number: chosen ?? null });
  await refresh();
}

document.addEventListener("click", async (event) => {
  const button = /** @type {Element} */ (event.target).closest("[data-decide], [data-send]");
  // The second half of a double click would undo a decision, or land on what took the button's place.
  if (!(button instanceof HTMLElement) || event.detail > 1) return;
  warn("");
  try {
    await (button.dataset.send ? sendAndRefresh(button) : decide(button));
  } catch (error) {
    explain(error);
    if (error instanceof ApiError && !error.temporary) await refresh();
  }
});
if (uploader) uploadTo(uploader, `${api}${uploader.dataset.kind}/`);
keepFresh();
