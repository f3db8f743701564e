/** The tutorial and practice rounds. Their patches are drawn, so each tap is judged at once. */

import { get } from "../api.js";
import { element, find, pageData } from "../dom.js";
import { celebrate } from "../game/effects.js";
import { courier } from "../game/outbox.js";
import { decodeSheet } from "../game/pictures.js";
import { showScreen } from "../game/screens.js";
import { distance } from "./eyepiece.js";

/** @import { Picture } from "../game/pictures.js" */
/** @import { Point } from "./eyepiece.js" */
/** @import { Revealed } from "./marks.js" */
/** @import { Score } from "./outcome.js" */
/** @import { HuntTable } from "./table.js" */
/** @typedef {{kind: string, x: number, y: number}} Thing */
/** @typedef {{picture: Picture, things: Thing[]}} Patch */

const ROUND = 8;
const POINTS = 20;
const { drawn: count, reach } = pageData("hunt");
const LESSONS = [
  gettext("A parasite is a red dot with a wisp of blue. Tap it."),
  gettext("The big dark ones are white cells. Leave them, and find two parasites."),
  gettext("Pink smudges and grey specks have no red dot. Zoom in, and find three."),
  gettext("Older parasites are ragged blue clumps with a dot. Find two."),
];
/** @type {Record<string, [string, string]>} What a false alarm was, and how to tell next time. */
const DECOYS = {
  "white cell": [gettext("White cell"), gettext("A white cell is far larger than any parasite.")],
  platelet: [gettext("Platelet"), gettext("A platelet is an even pink, with no dot and no blue.")],
  precipitate: [gettext("Stain"), gettext("A speck of stain is grey and shapeless.")],
  nothing: [gettext("Nothing here"), gettext("Look for a sharp red dot with blue beside it.")],
};

/**
 * @param {number} number
 * @returns {Promise<Patch>}
 */
async function load(number) {
  const { jpeg, tile, things } = await courier.ask(() => get(`/hunt/drawn/${number}/`));
  const [picture] = await decodeSheet({ image: "", size: 1, columns: 1, tile }, jpeg);
  return { picture, things };
}

/**
 * Each patch in turn, with the next loading behind it.
 * @param {HuntTable} table
 * @param {number[]} numbers
 */
async function* deal(table, numbers) {
  table.sweep();
  showScreen(".game").dataset.part = "drawn";
  let next = load(numbers[0]);
  for (const place of numbers.keys()) {
    table.showProgress(place, numbers.length);
    const patch = await next;
    if (place + 1 < numbers.length) next = load(numbers[place + 1]);
    yield { place, ...patch };
    table.sweep();
  }
}

/**
 * Play one patch, and go over it if a parasite was missed.
 * @param {HuntTable} table
 * @param {Patch} patch
 * @param {(left: number) => void} onFind
 * @param {() => void} [onSlip]
 */
async function playPatch(table, { picture, things }, onFind, onSlip) {
  const hiding = new Set(things.filter(({ kind }) => kind === "parasite"));
  /** @type {Map<Thing, Revealed>} */
  const tapped = new Map();

  /** @param {Point} tap */
  function coach(tap) {
    const away = (/** @type {Thing} */ { x, y }) => distance(tap, [x, y]);
    const near = [...things, ...tapped.keys()].filter((thing) => away(thing) <= reach).sort((a, b) => away(a) - away(b));
    const thing = near[0] ?? { kind: "nothing", x: tap[0], y: tap[1] };
    if (tapped.has(thing)) return null;
    const [label, advice] = DECOYS[thing.kind] ?? [];
    /** @type {Revealed} */
    const revealed = { verdict: advice ? "false_alarm" : "found", x: thing.x, y: thing.y, label };
    tapped.set(thing, revealed);
    if (hiding.delete(thing)) {
      onFind(hiding.size);
    } else {
      table.say("warn", "eye", advice);
      onSlip?.();
    }
    return revealed;
  }

  await table.play([picture], { coach });
  if (hiding.size) {
    onSlip?.();
    const words = ngettext("%(count)s got away. Have a look.", "%(count)s got away. Have a look at them.", hiding.size);
    table.say("bad", "alert", interpolate(words, { count: hiding.size }, true));
    const missed = [...hiding].map(({ x, y }) => /** @type {Revealed} */ ({ verdict: "missed", x, y }));
    await table.review([...tapped.values(), ...missed]);
  }
  const found = [...tapped.keys()].filter(({ kind }) => kind === "parasite").length;
  return { found, parasites: found + hiding.size, false_alarms: tapped.size - found };
}

/** @param {HuntTable} table */
export async function playTutorial(table) {
  find(".drawn-points").textContent = "";
  for await (const patch of deal(table, [...LESSONS.keys()])) {
    table.say("info", "target", LESSONS[patch.place]);
    await playPatch(table, patch, (left) => {
      if (left) return;
      table.say("good", "check", gettext("That is all of them. On to the next patch."));
      celebrate(find(".bank"));
    });
  }
}

/**
 * @param {HuntTable} table
 * @returns {Promise<Score>}
 */
export async function playPractice(table) {
  const first = Math.floor(Math.random() * count);
  const numbers = Array.from({ length: ROUND }, (_, place) => LESSONS.length + ((first + place) % (count - LESSONS.length)));
  const score = { found: 0, parasites: 0, false_alarms: 0, points: 0 };
  let run = 0;
  const onFind = () => {
    const gain = POINTS + 5 * Math.min(run++, 6);
    find(".drawn-points").textContent = String((score.points += gain));
    const words = run > 1 ? interpolate(gettext("%(count)s in a row!"), { count: run }, true) : gettext("Found");
    table.say("good", run > 2 ? "flame" : "check", element("b", "num", `+${gain}`), words);
  };
  find(".drawn-points").textContent = "0";
  for await (const patch of deal(table, numbers)) {
    if (!run) table.say("info", "target", gettext("Tap every parasite. Some patches have none."));
    const result = await playPatch(table, patch, onFind, () => (run = 0));
    score.found += result.found;
    score.parasites += result.parasites;
    score.false_alarms += result.false_alarms;
    score.points = Math.max(score.points - POINTS * result.false_alarms, 0);
    find(".drawn-points").textContent = String(score.points);
  }
  return score;
}
