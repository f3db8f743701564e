/** Cells' pixels: cut from a frame's sheet, and painted on canvases. */

import { ApiError, get } from "../api.js";
import { element } from "../dom.js";

/** @typedef {HTMLCanvasElement} Picture One cell, painted as it loads so that dealing is instant. */
/** @typedef {{image: string, size: number, columns: number, tile: number}} Sheet */

/**
 * @param {string} url
 * @throws {ApiError}
 */
async function loadImage(url) {
  const blob = await get(url);
  try {
    return await createImageBitmap(blob);
  } catch {
    // Cut short: as good as no answer.
    throw new ApiError(0, null);
  }
}

/**
 * @param {string} url A square image of one cell.
 * @returns {Promise<Picture>}
 */
export async function loadPicture(url) {
  const image = await loadImage(url);
  return cut(image, 0, 0, image.width);
}

/**
 * @param {Sheet} sheet
 * @returns {Promise<Picture[]>}
 */
export const loadSheet = async (sheet) => cutSheet(sheet, await loadImage(sheet.image));

/**
 * @param {Sheet} sheet
 * @param {string} base64 Its image.
 * @returns {Promise<Picture[]>}
 */
export const decodeSheet = async (sheet, base64) => cutSheet(sheet, await decode(base64));

/**
 * @param {string} base64 A square image of one cell.
 * @returns {Promise<Picture>}
 */
export async function decodePicture(base64) {
  const image = await decode(base64);
  return cut(image, 0, 0, image.width);
}

/** @param {string} base64 */
const decode = (base64) => createImageBitmap(new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]));

/**
 * @param {Sheet} sheet
 * @param {ImageBitmap} image
 */
function cutSheet({ size, columns, tile }, image) {
  return Array.from({ length: size }, (_, place) =>
    cut(image, (place % columns) * tile, Math.floor(place / columns) * tile, tile),
  );
}

/**
 * @param {Picture} picture
 * @param {number} side In pixels.
 */
export const enlarge = (picture, side) => cut(picture, 0, 0, picture.width, side);

/**
 * A square of an image, on a canvas of its own.
 * @param {CanvasImageSource} image
 * @param {number} x
 * @param {number} y
 * @param {number} source The square's side in the image.
 * @param {number} [side] Its side on the canvas.
 */
function cut(image, x, y, source, side = source) {
  const canvas = element("canvas", "tile");
  canvas.width = canvas.height = side;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.imageSmoothingQuality = "high";
  context.drawImage(image, x, y, source, source, 0, 0, side, side);
  return canvas;
}
