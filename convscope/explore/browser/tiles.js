// Paints maps. `COLOURS` holds the colour maps, which Python puts before this code.
import { el } from "./dom.js";

const decoded = new WeakMap();

function levelsOf(tiles, index) {
  if (!decoded.has(tiles)) {
    decoded.set(
      tiles,
      Uint8Array.from(atob(tiles.levels), (letter) => letter.charCodeAt(0)),
    );
  }
  const size = tiles.sides[0] * tiles.sides[1];
  return decoded.get(tiles).subarray(index * size, (index + 1) * size);
}

function paintLevels(canvas, levels, [height, width], colours) {
  const image = new ImageData(width, height);
  levels.forEach((level, cell) => {
    for (let part = 0; part < 3; part++) image.data[4 * cell + part] = colours[3 * level + part];
    image.data[4 * cell + 3] = 255;
  });
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

export function paint(canvas, tiles, index, colours = COLOURS.maps) {
  paintLevels(canvas, levelsOf(tiles, index), tiles.sides, colours);
}

export function paintNumbers(canvas, rows) {
  const values = rows.flat();
  const low = Math.min(...values);
  const range = Math.max(...values) - low || 1;
  const levels = values.map((value) => Math.round((255 * (value - low)) / range));
  paintLevels(canvas, levels, [rows.length, rows[0].length], COLOURS.maps);
}

export function valueAt(tiles, index, [row, column]) {
  const level = levelsOf(tiles, index)[row * tiles.sides[1] + column];
  return tiles.low[index] + (level / 255) * (tiles.high[index] - tiles.low[index]);
}

/** Makes a map's frame: a `canvas`, under a `field` that marks a region. */
export function makeTile(tag, [height, width], properties = {}) {
  const canvas = el("canvas");
  const field = el("i.field");
  const tile = el(`${tag}.tile`, properties, canvas, field);
  tile.style.setProperty("--aspect", width / height);
  return Object.assign(tile, { canvas, field });
}

export function legend(colours, low, high) {
  const canvas = el("canvas");
  paintLevels(canvas, [...Array(256).keys()], [1, 256], colours);
  return el(".legend", {}, low, canvas, high);
}
