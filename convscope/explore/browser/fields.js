// Pointing at a cell, and looking up its receptive field in the links that Python has worked out.
import { clamp, setEdges } from "./dom.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** Maps each earlier layer to the rows and columns of it that reach a cell. */
export function receptiveField(links, name, [row, column]) {
  const regions = new Map([[name, { top: row, bottom: row, left: column, right: column }]]);
  for (const link of links.toReversed()) {
    const reader = regions.get(link.target);
    if (!reader) continue;
    const known = regions.get(link.source);
    regions.set(link.source, {
      top: Math.min(link.rows[reader.top][0], known?.top ?? Infinity),
      bottom: Math.max(link.rows[reader.bottom][1], known?.bottom ?? 0),
      left: Math.min(link.columns[reader.left][0], known?.left ?? Infinity),
      right: Math.max(link.columns[reader.right][1], known?.right ?? 0),
      everywhere: link.everywhere || reader.everywhere || known?.everywhere,
    });
  }
  return regions;
}

/** Marks a region of a tile that has `sides` cells. No region removes the mark. */
export function markRegion(tile, region, [height, width]) {
  tile.classList.toggle("marked", Boolean(region));
  if (!region) return;
  const { left, top, right, bottom } = region;
  setEdges(tile.field, [left / width, top / height, (right + 1) / width, (bottom + 1) / height]);
}

/**
 * Calls `point` with the cell under the mouse, the finger or the arrow keys, and with null once it
 * is left. A finger's first tap only points, and its second calls `choose`.
 */
export function makePointable(tile, sides, point, choose) {
  let cell = sides.map((side) => Math.floor(side / 2));
  let onlyPointing = false;
  const moveTo = (wanted) => {
    cell = wanted.map((index, axis) => clamp(Math.floor(index), 0, sides[axis] - 1));
    point(cell);
  };
  tile.onpointermove = (event) => {
    const { top, left, height, width } = tile.getBoundingClientRect();
    moveTo([((event.y - top) / height) * sides[0], ((event.x - left) / width) * sides[1]]);
  };
  tile.onpointerdown = (event) => {
    onlyPointing = event.pointerType === "touch" && !tile.matches(":focus");
    tile.onpointermove(event);
  };
  tile.onpointerleave = (event) => event.pointerType !== "touch" && point(null);
  tile.onfocus = () => point(cell);
  tile.onblur = () => point(null);
  tile.onclick = () => {
    tile.focus({ preventScroll: true });
    if (!onlyPointing) choose?.();
    onlyPointing = false;
  };
  tile.onkeydown = (event) => {
    const step = ARROWS[event.key];
    if (!step) return;
    event.preventDefault();
    moveTo(cell.map((index, axis) => index + step[axis]));
  };
}
