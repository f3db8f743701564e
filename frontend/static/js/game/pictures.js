/** Cells' pixels: cut from a frame's sheet, and painted on canvases. */

import { ApiError, get } from "../api.js";
import { element } from "../dom.js";

/** @typedef {{image: ImageBitmap, x: number, y: number, side: number}} Picture */

/**
 * @param {string} url
 * @throws {ApiError}
 */
async function loadImage(url) {
  const blob = await get(url);
  try {
    return await createImageBitmap(blob);
  } catch {
    // Cut short, or replaced by a Wi-Fi portal's page: as good as no answer.
    throw new ApiError(0, null);
  }
}

/**
 * @param {string} url A square image of one cell.
 * @returns {Promise<Picture>}
 */
export async function loadPicture(url) {
  const image = await loadImage(url);
  return { image, x: 0, y: 0, side: image.width };
}

/**
 * @param {{image: string, size: number, columns: number, tile: number}} sheet
 * @returns {Promise<Picture[]>}
 */
export async function loadSheet({ image: url, size, columns, tile }) {
  const image = await loadImage(url);
  return Array.from({ length: size }, (_, place) => ({
    image,
    x: (place % columns) * tile,
    y: Math.floor(place / columns) * tile,
    side: tile,
  }));
}

/**
 * @param {Picture} picture
 * @param {number} [side] The canvas's side in pixels.
 */
export function paint({ image, x, y, side: source }, side = source) {
  const canvas = element("canvas", "tile");
  canvas.width = canvas.height = side;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.imageSmoothingQuality = "high";
  context.drawImage(image, x, y, source, source, 0, 0, side, side);
  return canvas;
}
