/** A thick field as a tap counter. Each tap shows at once, and is saved behind it in order. */

import { post } from "../api.js";
import { find } from "../dom.js";
import { follow, refresh } from "../live.js";
import { canRetry, explain, waitToRetry } from "./reviews.js";
import { lookAtWhole, say, viewer, watchTaps } from "./viewer.js";

const DOUBLE_CLICK_MS = 350;
// How near its middle a tap means a ring, in radii. The server has the same two.
const IN_SPOT = 0.8;
const IN_NUCLEUS = 1.4;
/** @type {Record<string, string>} */
const CLASSES = { parasite: "confirmed", white_cell: "white", nothing: "rejected" };

const rings = /** @type {Element} */ (viewer.querySelector("#rings"));
const done = find("#done");
const tools = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-label]")]);
const radius = Number(rings.firstElementChild?.getAttribute("r"));
const usualHint = find("#marking").textContent;

/** @type {(() => Promise<unknown>)[]} */
const unsaved = [];
let hasShownWhole = !rings.querySelector(".named");
let tool = "parasite";
let last = { x: NaN, y: NaN, at: 0 };

/** @param {Element} ring */
const placeOf = (ring) => ({ x: Number(ring.getAttribute("cx")), y: Number(ring.getAttribute("cy")) });

/**
 * The ring that a tap means, which is a new one if it lands on none.
 * @param {number} x
 * @param {number} y
 */
function ringAt(x, y) {
  const away = (/** @type {Element} */ ring) => Math.hypot(placeOf(ring).x - x, placeOf(ring).y - y) / radius;
  const nearest = [...rings.children].sort((one, other) => away(one) - away(other));
  const white = tool === "white_cell" && nearest.find((ring) => ring.matches(".white") && away(ring) <= IN_NUCLEUS);
  const known = white || nearest.find((ring) => away(ring) <= IN_SPOT);
  if (known) return known;
  const ring = document.createElementNS("http://www.w3.org/2000/svg", "circle");
  for (const [name, value] of Object.entries({ cx: x, cy: y, r: radius })) ring.setAttribute(name, String(value));
  return rings.appendChild(ring);
}

/**
 * @param {number} x
 * @param {number} y
 */
function tap(x, y) {
  // The second click of a double one would take the first back.
  const isRepeat = performance.now() - last.at < DOUBLE_CLICK_MS && Math.hypot(x - last.x, y - last.y) < radius / 2;
  last = { x, y, at: performance.now() };
  if (isRepeat || done.hasAttribute("disabled")) return;
  const ring = ringAt(x, y);
  const label = ring.classList.contains(CLASSES[tool]) ? "nothing" : tool;
  ring.setAttribute("class", `${CLASSES[label]}${ring.matches(".elsewhere") ? " elsewhere" : ""}`);
  count();
  save(() => post(String(viewer.dataset.marks), { ...placeOf(ring), label }));
}

function count() {
  for (const each of tools) {
    const marked = rings.querySelectorAll(`.${CLASSES[String(each.dataset.label)]}:not(.elsewhere)`);
    find("b", each).textContent = String(marked.length);
  }
}

/** @param {() => Promise<unknown>} request It may be made twice. */
async function save(request) {
  if (unsaved.push(request) > 1) return;
  let refusal = "";
  while (unsaved.length) {
    try {
      await unsaved[0]();
    } catch (error) {
      if (canRetry(error)) {
        await waitToRetry(error, (text) => say(text, "text-bad"));
        continue;
      }
      refusal = explain(error);
      done.removeAttribute("disabled");
    }
    unsaved.shift();
  }
  say(refusal || usualHint, refusal ? "text-bad" : "muted");
  if (!done.hasAttribute("disabled")) await refresh();
}

/** @param {string} label */
function choose(label) {
  tool = label;
  for (const each of tools) each.ariaPressed = String(each.dataset.label === label);
}

function finish() {
  if (done.hasAttribute("disabled")) return;
  if (!hasShownWhole) {
    hasShownWhole = true;
    lookAtWhole();
    return say(gettext("This is the whole field. Press again if all of it is marked."));
  }
  done.setAttribute("disabled", "");
  save(async () => {
    await post(String(done.dataset.check), {});
    unsaved.length = 0;
    location.assign(String(done.dataset.next));
  });
}

/** @type {Record<string, () => void>} */
const KEYS = { p: () => choose("parasite"), w: () => choose("white_cell"), d: finish };

document.addEventListener("keydown", (event) => {
  if (!(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) KEYS[event.key.toLowerCase()]?.();
});
for (const each of tools) each.addEventListener("click", () => choose(String(each.dataset.label)));
done.addEventListener("click", finish);
addEventListener("beforeunload", (event) => unsaved.length && event.preventDefault());
watchTaps(() => true, tap);
if (hasShownWhole) lookAtWhole();
// The server's rings show where it put each mark, and what colleagues have marked.
follow(location.href, (page) => {
  const fresh = page.getElementById("rings");
  if (!fresh || unsaved.length) return;
  rings.replaceChildren(...fresh.children);
  count();
});
