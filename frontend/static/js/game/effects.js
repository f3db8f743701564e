/** Motion that shows what happened. None of it delays play, or runs under reduced motion. */

import { element, icon } from "../dom.js";

const COLLECT_MS = 560;
const BURST_MS = 220;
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
 * Healthy cells stream into the blood bank, while the others burst or fade where they are.
 * They share one canvas: as 24 animated elements they would hold up the next frame.
 * @param {HTMLElement[]} cells
 * @param {HTMLElement} bank
 */
export function collect(cells, bank) {
  if (stillness.matches || !cells.length) return;
  const mouth = centreOf(bank);
  const flights = cells.map((cell) => ({
    picture: /** @type {HTMLCanvasElement} */ (cell.querySelector("canvas")),
    from: centreOf(cell),
    answer: cell.dataset.answer,
  }));
  const sky = Object.assign(element("canvas", "sprite-cells"), { width: innerWidth, height: innerHeight });
  const context = /** @type {CanvasRenderingContext2D} */ (sky.getContext("2d"));
  const start = performance.now();

  const draw = () => {
    const elapsed = performance.now() - start;
    context.clearRect(0, 0, sky.width, sky.height);
    for (const { picture, from, answer } of flights) {
      if (answer === "healthy") {
        // The nearest arrive first, so the cells pour in instead of landing as one.
        const remoteness = distance(from, mouth) / Math.hypot(sky.width, sky.height);
        const done = elapsed / (COLLECT_MS * (0.5 + remoteness / 2));
        const way = done ** 1.5;
        const size = from.size * (0.12 + 0.6 * (1 - done) ** 3);
        const [x, y] = [from.x + (mouth.x - from.x) * way, from.y + (mouth.y - from.y) * way];
        if (done < 1) drawRound(context, picture, x, y, size);
      } else if (elapsed < BURST_MS) {
        const done = elapsed / BURST_MS;
        context.globalAlpha = 1 - done;
        drawRound(context, picture, from.x, from.y, from.size * (answer === "infected" ? 1 + done / 2 : 1 - done / 2));
        context.globalAlpha = 1;
      }
    }
    if (elapsed < COLLECT_MS) requestAnimationFrame(draw);
  };
  requestAnimationFrame(draw);
  flash(sky, new DOMRect(0, 0, sky.width, sky.height), [], { duration: COLLECT_MS });
  wobble(bank, ["scale(1.05, 1.1)", "scale(0.98)"], { duration: COLLECT_MS / 2, delay: COLLECT_MS / 2 });
}

/** @param {Element} target */
function centreOf(target) {
  const { x, y, width, height } = target.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2, size: width };
}

/** @type {(a: {x: number, y: number}, b: {x: number, y: number}) => number} */
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/**
 * A tile without its black corners.
 * @param {CanvasRenderingContext2D} context
 * @param {CanvasImageSource} picture
 * @param {number} x
 * @param {number} y
 * @param {number} size
 */
function drawRound(context, picture, x, y, size) {
  context.save();
  context.beginPath();
  context.arc(x, y, 0.42 * size, 0, 2 * Math.PI);
  context.clip();
  context.drawImage(picture, x - size / 2, y - size / 2, size, size);
  context.restore();
}

/**
 * A burst of little rings, for a moment worth marking.
 * @param {Element} origin
 */
export function celebrate(origin) {
  const { x, y } = centreOf(origin);
  const place = new DOMRect(x - 7, y - 7, 14, 14);
  for (let count = 0; count < 30; count++) {
    const angle = Math.random() * 2 * Math.PI;
    const reach = 70 + Math.random() * 110;
    const flung = `translate(${Math.cos(angle) * reach}px, ${Math.sin(angle) * reach}px)`;
    const spark = element("div", `sprite-spark ${["good", "bad", "warn", "info"][count % 4]}`);
    const flight = [{ transform: "scale(0.3)" }, { opacity: 1, offset: 0.7 }, { transform: flung, opacity: 0 }];
    flash(spark, place, flight, { duration: 800 + Math.random() * 500, easing: "cubic-bezier(0.1, 0.8, 0.3, 1)" });
  }
}
