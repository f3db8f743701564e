/** Motion that shows what happened. None of it delays play, or runs under reduced motion. */

import { element, icon } from "../dom.js";

const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * Lay a passing element over a place on the screen, and remove it when its animation ends.
 * @param {HTMLElement} sprite
 * @param {DOMRect} place
 * @param {Keyframe[]} keyframes
 * @param {KeyframeAnimationOptions} timing
 */
function flash(sprite, { left, top, width, height }, keyframes, timing) {
  if (stillness.matches) return;
  sprite.classList.add("sprite");
  sprite.setAttribute("aria-hidden", "true");
  sprite.style.cssText = `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`;
  document.body.append(sprite);
  sprite.animate(keyframes, { fill: "both", ...timing }).onfinish = () => sprite.remove();
}

/**
 * @param {Element} target
 * @param {string[]} transforms
 * @param {KeyframeAnimationOptions} timing
 */
function wobble(target, transforms, timing) {
  if (!stillness.matches) target.animate({ transform: ["none", ...transforms, "none"] }, timing);
}

/** @param {Element} target */
export const pulse = (target) => wobble(target, ["scale(1.18)"], { duration: 320, easing: "ease-out" });

/** @param {Element} target */
export const shake = (target) =>
  wobble(target, [-6, 6, -4, 3].map((x) => `translateX(${x}px)`), { duration: 320 });

/**
 * The syringe darts in, and the cell flinches.
 * @param {HTMLElement} cell
 */
export function inject(cell) {
  const place = cell.getBoundingClientRect();
  const dart = [
    { transform: "translate(75%, -75%)", opacity: 0 },
    { transform: "translate(34%, -34%)", opacity: 1, offset: 0.22 },
    { transform: "translate(34%, -34%)", opacity: 1, offset: 0.6 },
    { transform: "translate(55%, -55%)", opacity: 0 },
  ];
  flash(element("div", "sprite-syringe", icon("syringe")), place, dart, { duration: 400 });
  const spread = [{ transform: "scale(0.2)", opacity: 1 }, { transform: "scale(1.25)", opacity: 0 }];
  flash(element("div", "sprite-ripple"), place, spread, { duration: 420, easing: "ease-out" });
  wobble(cell, ["scale(0.9)", "scale(1.03)"], { duration: 260 });
}

/**
 * Healthy cells stream into the blood bank, and injected ones burst. Takes the cells' canvases.
 * @param {HTMLElement[]} cells
 * @param {HTMLElement} bank
 */
export function collect(cells, bank) {
  if (stillness.matches) return;
  const mouth = bank.getBoundingClientRect();
  const places = cells.map((cell) => cell.getBoundingClientRect());
  cells.forEach((cell, index) => {
    const place = places[index];
    const across = mouth.x + mouth.width / 2 - place.x - place.width / 2;
    const down = mouth.y + mouth.height / 2 - place.y - place.height / 2;
    const ghost = element("div", "sprite-cell", ...cell.querySelectorAll("canvas"));
    if (cell.dataset.answer === "healthy") {
      const flight = [
        { transform: "none" },
        { transform: `translate(${across * 0.12}px, ${down * 0.12}px) scale(0.36)`, offset: 0.3 },
        { transform: `translate(${across}px, ${down}px) scale(0.14)`, opacity: 1, offset: 0.95 },
        { transform: `translate(${across}px, ${down}px) scale(0.1)`, opacity: 0 },
      ];
      flash(ghost, place, flight, { duration: 300 + Math.hypot(across, down) / 4 });
    } else {
      const scale = cell.dataset.answer === "infected" ? 1.5 : 0.6;
      flash(ghost, place, [{}, { transform: `scale(${scale})`, opacity: 0 }], { duration: 200 });
    }
  });
  wobble(bank, ["scale(1.05, 1.1)", "scale(0.98)"], { duration: 300, delay: 300 });
}

/**
 * A burst of little rings, for a moment worth marking.
 * @param {Element} origin
 */
export function celebrate(origin) {
  const { x, y, width, height } = origin.getBoundingClientRect();
  const place = new DOMRect(x + width / 2 - 7, y + height / 2 - 7, 14, 14);
  for (let count = 0; count < 30; count++) {
    const angle = Math.random() * 2 * Math.PI;
    const reach = 70 + Math.random() * 110;
    const flung = `translate(${Math.cos(angle) * reach}px, ${Math.sin(angle) * reach}px)`;
    const spark = element("div", `sprite-spark ${["good", "bad", "warn", "info"][count % 4]}`);
    const flight = [{ transform: "scale(0.3)" }, { opacity: 1, offset: 0.7 }, { transform: flung, opacity: 0 }];
    flash(spark, place, flight, { duration: 800 + Math.random() * 500, easing: "cubic-bezier(0.1, 0.8, 0.3, 1)" });
  }
}
