/** The counter's page: keys, buttons and typed totals, sounds, and saving. */

import { ApiError, post } from "../api.js";
import { find, pageData } from "../dom.js";
import { playTune } from "../game/sound.js";
import { Count, numberOf } from "./counting.js";

const RETRY_MS = 5000;
const MUTED = "ringhunt:tally-muted";

const form = /** @type {HTMLFormElement} */ (find("#tally"));
const { api = "", next = "", draft = "" } = form.dataset;
const { film, rule, totals, version } = pageData("counter");
const count = new Count(draft, totals, version);
const boxes = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll(".counter input")]);
const keys = /** @type {HTMLButtonElement[]} */ ([...form.querySelectorAll("[data-adds]")]);
const [undo, saveButton, sound] = ["#undo", "#save", "#sound"].map((id) => /** @type {HTMLButtonElement} */ (find(id)));
const noneSeen = form.querySelector("#none-seen");
const trouble = find("#trouble");
const numbers = new Intl.NumberFormat(document.documentElement.lang, { maximumFractionDigits: 2 });

let isSaving = false;
let retry = 0;
let theirVersion = "";
/** @type {HTMLInputElement | undefined} All that is typed into one box is one step to undo. */
let typedInto;

function isRuleMet() {
  const [name, needed] = count.goal(film, rule);
  return count.of(name) >= needed;
}

function soFar() {
  const [parasites, against] = [count.of("parasites"), count.of(film === "thin" ? "red_cells" : "white_cells")];
  if (!parasites || !against) return "";
  if (film === "thin") return `${numbers.format((100 * parasites) / against)}%`;
  return `${numbers.format(Math.round((parasites * rule.whiteCellsPerUl) / against))}/µL`;
}

function render() {
  for (const box of boxes) if (box.value !== (count.totals[box.name] ?? "")) box.value = count.totals[box.name] ?? "";
  const [name, needed] = count.goal(film, rule);
  const toGo = {
    fields: gettext("Read %(needed)s fields if you find none"),
    white_cells: gettext("Count to %(needed)s white cells"),
    red_cells: gettext("Count to %(needed)s red cells"),
  }[name];
  Object.assign(find("#rule progress"), { max: needed, value: count.of(name) });
  find("#rule").classList.toggle("good", isRuleMet());
  find("#to-go").textContent = isRuleMet() ? gettext("✓ Enough is counted") : interpolate(toGo ?? "", { needed: numbers.format(needed) }, true);
  find("#so-far").textContent = soFar();
  find("#unsaved").hidden = !count.earlier.length || !count.isKept;
  undo.disabled = !count.earlier.length;
  saveButton.hidden = Boolean(noneSeen) && boxes.every((box) => numberOf(box.value) === 0);
  noneSeen?.toggleAttribute("hidden", !saveButton.hidden);
  saveButton.textContent = isSaving ? gettext("Saving…") : gettext("Save the tally");
}

/**
 * @param {() => void} action
 * @param {Parameters<typeof playTune>[0]} [tune]
 */
function change(action, tune) {
  if (isSaving) return render();
  const wasMet = isRuleMet();
  action();
  typedInto = undefined;
  clearTrouble();
  render();
  if (!tune) return;
  const isDone = isRuleMet() && !wasMet;
  if (isDone) navigator.vibrate?.([150, 80, 150]);
  if (sound.ariaPressed === "true") playTune(isDone ? "fanfare" : tune);
}

function clearTrouble() {
  clearTimeout(retry);
  retry = 0;
  trouble.hidden = find("#conflict").hidden = true;
  for (const box of boxes) box.removeAttribute("aria-invalid");
}

/** What is not a number goes as it was typed, for the server to name. */
function tally() {
  const counted = boxes.filter((box) => box.value.trim() && !(box.name === "fields" && numberOf(box.value) === 0));
  const values = counted.map(({ name, value }) => [name, Number.isNaN(numberOf(value)) ? value : numberOf(value)]);
  return { film, version: count.version || undefined, parasites: 0, ...Object.fromEntries(values) };
}

async function save() {
  if (isSaving) return;
  clearTrouble();
  isSaving = true;
  render();
  try {
    await post(api, tally());
    count.forget();
    location.assign(next);
  } catch (error) {
    isSaving = false;
    render();
    if (!(error instanceof ApiError)) throw error;
    if (error.body?.code === "conflict") showConflict(error.body);
    else showTrouble(error);
  }
}

/** @param {{changes: {text: string}[], version: string}} conflict */
function showConflict(conflict) {
  theirVersion = conflict.version;
  find("#theirs").textContent = conflict.changes[0].text;
  find("#conflict").hidden = false;
  find("#conflict").scrollIntoView({ block: "nearest" });
}

/** @param {ApiError} error */
function showTrouble(error) {
  const wrong = boxes.filter((box) => error.status === 400 && error.body?.[box.name]);
  for (const box of wrong) box.ariaInvalid = "true";
  wrong[0]?.focus();
  trouble.hidden = false;
  if (wrong.length) trouble.textContent = wrong.map((box) => `${box.labels?.[0].textContent}: ${error.body[box.name]}`).join(" ");
  else if (error.signedOut) trouble.textContent = gettext("You are signed out. Sign in again in another tab, then try again.");
  else if (error.status === 404) trouble.textContent = gettext("This slide has been deleted.");
  else if (!error.temporary) trouble.textContent = error.message;
  else {
    trouble.textContent = gettext("Not saved yet: the connection dropped. This page keeps trying.");
    retry = setTimeout(save, RETRY_MS);
  }
  trouble.scrollIntoView({ block: "nearest" });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isLetter = event.key.length === 1;
  if (!isLetter && event.target instanceof HTMLInputElement) return;
  const key = isLetter ? event.key.toLowerCase() : event.key;
  let button = keys.find((each) => each.dataset.keys?.split(" ").includes(key));
  if (key === "u" || key === "Backspace") button = undo;
  if (key === "Enter" && event.target === document.body && !saveButton.hidden) button = saveButton;
  if (!button) return;
  event.preventDefault();
  if (!event.repeat) button.click(); // A key that is held down counts once.
}

for (const key of keys) {
  const steps = JSON.parse(key.dataset.adds ?? "");
  key.addEventListener("click", () => {
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
    change(() => count.add(steps), steps.parasites || steps.gametocytes ? "syringe" : "tick");
  });
}
// The focus stays on the page, so that Enter saves and does not press the last key again.
for (const key of [...keys, undo]) key.addEventListener("mousedown", (event) => event.preventDefault());
for (const box of boxes) {
  box.addEventListener("focus", () => box.select());
  box.addEventListener("input", () => {
    const isNewStep = typedInto !== box;
    change(() => count.set({ ...count.totals, [box.name]: box.value }, isNewStep));
    typedInto = box;
  });
}
undo.addEventListener("click", () => change(() => count.undo(), "mistake"));
find("#clear").addEventListener("click", () => change(() => count.set({})));
noneSeen?.addEventListener("click", () => {
  change(() => count.set({ parasites: "0", fields: String(rule.fields) }));
  save();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  save();
});
find("#use-mine").addEventListener("click", () => {
  count.version = theirVersion;
  save();
});
find("#keep-theirs").addEventListener("click", () => {
  count.forget();
  location.reload();
});
sound.ariaPressed = String(!(count.isKept && localStorage.getItem(MUTED)));
sound.addEventListener("click", () => {
  sound.ariaPressed = String(sound.ariaPressed !== "true");
  if (count.isKept) localStorage.setItem(MUTED, sound.ariaPressed === "true" ? "" : "yes");
  sound.blur();
});
addEventListener("keydown", onKey);
addEventListener("online", () => retry && save());
// Another tab of the same slide goes on with the same count.
window.addEventListener("storage", (event) => event.key === draft && change(() => count.restore()));
window.addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("beforeunload", (event) => count.earlier.length && !count.isKept && event.preventDefault());
render();
