// An opened block: its steps as a diagram, each with the maps that it gives.
import { curve, el, numberText, panel, placeIn, shapeText, svg } from "./dom.js";
import { makePointable, markRegion, receptiveField } from "./fields.js";
import { makeTile, paint } from "./tiles.js";
import { SlidingWindow } from "./window.js";

const BRANCH_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"];
const branchColour = (number) => BRANCH_COLOURS[number % BRANCH_COLOURS.length];

/** Gives each step a rank and a lane. A value keeps its lane until its last reader takes over. */
function arrange({ steps, links }) {
  const places = new Map();
  const busyUntil = [];
  for (const { name } of steps) {
    const sources = links.filter((link) => link.target === name).map((link) => link.source);
    const rank = Math.max(-1, ...sources.map((source) => places.get(source).rank)) + 1;
    const ending = sources.filter((one) => links.findLast((l) => l.source === one).target === name);
    const lanes = ending.map((source) => places.get(source).lane);
    for (const lane of lanes) busyUntil[lane] = rank;
    const free = [...busyUntil, -1].findIndex((until) => until < rank);
    const lane = lanes.length ? Math.min(...lanes) : free;
    busyUntil[lane] = links.some((link) => link.source === name) ? Infinity : rank;
    places.set(name, { rank, lane });
  }
  const rankOf = (name) => places.get(name).rank;
  for (const place of places.values()) {
    const passed = links.some(
      (l) => rankOf(l.source) < place.rank && place.rank < rankOf(l.target),
    );
    const beside = [...places.values()].filter((other) => other.rank === place.rank);
    place.alone = !passed && beside.length === 1;
  }
  // The first lane goes to the last branch, so it is drawn last. A bare shortcut stays on top.
  const lanes = busyUntil.length;
  const hasBranch = [...places.values()].some(({ lane, alone }) => lane === 0 && !alone);
  for (const place of places.values()) place.row = hasBranch ? place.lane || lanes : place.lane + 1;
  return { places, lanes };
}

function barChart(values) {
  const low = Math.min(0, ...values);
  const high = Math.max(0, ...values);
  const y = (value) => (high - value) / (high - low || 1);
  const bars = values.map((value, x) =>
    svg("rect", { x, width: 0.85, y: y(Math.max(0, value)), height: Math.abs(y(value) - y(0)) }),
  );
  const frame = { viewBox: `0 0 ${values.length} 1`, preserveAspectRatio: "none", class: "bars" };
  const range = [Math.min(...values), Math.max(...values)]
    .map((end) => numberText(end))
    .join(" to ");
  return [svg("svg", frame, ...bars), el("span.range", {}, range)];
}

/** Draws where each channel comes from. One source's channels are coloured by their half. */
function channelWires(wires) {
  const joins = wires.some(([source]) => source > 0);
  const paths = wires.map(([source, before, after]) => {
    const d = curve({ right: 0, y: before }, { left: 1, y: after });
    return svg("path", { d, stroke: branchColour(joins ? source : Math.floor(2 * before)) });
  });
  return svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", class: "moves" }, ...paths);
}

export class BlockPanel {
  constructor(view, name, block) {
    this.block = block;
    const { places, lanes } = arrange(block);
    this.places = places;
    this.cards = new Map(block.steps.map((step) => [step.name, this.makeCard(step, lanes)]));
    this.wires = svg("svg", { class: "wires", "aria-hidden": true });
    const cards = [...this.cards.values()].map((card) => card.element);
    this.diagram = el(".diagram", {}, this.wires, ...cards);
    const ranks = Math.max(...[...places.values()].map(({ rank }) => rank)) + 1;
    this.diagram.classList.toggle("flat", ranks <= 5);
    this.windowPlace = el("div");
    const convolutions = block.steps.filter((step) => step.window);
    const spatial = convolutions.find((step) => step.window.kernel.length > 1);
    this.convolution = (spatial ?? convolutions[0])?.name;
    const choice = convolutions.length > 1 ? " Choose a convolution to watch its window." : "";
    const lead = `Each step shows what it makes of this image.${choice}`;
    const close = () => view.ask({ block: null });
    const scroller = el(".scroller", {}, this.diagram);
    this.element = panel(`Inside ${name}`, lead, close, scroller, this.windowPlace);
    new ResizeObserver(() => this.drawWires()).observe(this.diagram);
  }

  makeCard(step, lanes) {
    const sides = step.shape.slice(1);
    const choose = step.window && (() => this.watch(step.name));
    const tiles = (step.tiles?.channels ?? []).map(() => {
      const tile = makeTile("button", sides);
      makePointable(tile, sides, (cell) => this.point(step.name, cell), choose);
      return tile;
    });
    const words = [el("b", {}, step.title), el("span", {}, step.then.join(", "))];
    const title = el(choose ? "button.title" : ".title", { onclick: choose }, ...words);
    const content = el(step.tiles ? ".maps" : ".vector", {}, ...tiles);
    const shape = el(
      "span.shape",
      {},
      step.tiles ? shapeText(step.shape) : `${step.shape[0]} values`,
    );
    const body = el(".contents", {}, step.wires && channelWires(step.wires), content);
    const element = el(".card", {}, title, body, shape);
    const { rank, row, alone } = this.places.get(step.name);
    element.style.gridRow = alone ? `1 / span ${lanes}` : row;
    element.style.gridColumn = rank + 1;
    return { element, title, tiles, content, sides };
  }

  draw(block) {
    this.block = block;
    for (const step of block.steps) {
      const { tiles, content } = this.cards.get(step.name);
      if (step.bars) content.replaceChildren(...barChart(step.bars));
      tiles.forEach((tile, index) => {
        paint(tile.canvas, step.tiles, index);
        tile.title = `Channel ${step.tiles.channels[index]}`;
      });
    }
    if (this.convolution) this.watch(this.convolution);
  }

  watch(name) {
    const data = this.block.steps.find((step) => step.name === name).window;
    if (!this.window || name !== this.convolution) {
      this.window = new SlidingWindow(data);
      this.windowPlace.replaceChildren(this.window.element);
    }
    this.convolution = name;
    for (const [step, card] of this.cards) card.element.classList.toggle("watched", step === name);
    this.window.draw(data);
  }

  point(name, cell) {
    const regions = cell ? receptiveField(this.block.links, name, cell) : new Map();
    for (const [step, { tiles, sides }] of this.cards) {
      for (const tile of tiles) markRegion(tile, regions.get(step), sides);
    }
  }

  drawWires() {
    if (!this.diagram.isConnected) return;
    const place = (name) => placeIn(this.diagram, this.cards.get(name).element);
    const gap = parseFloat(getComputedStyle(this.diagram).columnGap);
    const { links, steps } = this.block;
    const paths = links.map((link) => {
      const [from, to] = [link.source, link.target].map(place);
      const siblings = links.filter(({ target }) => target === link.target);
      const order = siblings.toSorted((a, b) => this.laneY(a.source) - this.laneY(b.source));
      const end = {
        left: to.left,
        y: to.y + 10 * (order.indexOf(link) - (siblings.length - 1) / 2),
      };
      const lane = this.laneY(link.source);
      const d =
        this.places.get(link.target).rank - this.places.get(link.source).rank > 1
          ? curve(from, { left: from.right + gap, y: lane }) +
            curve({ right: to.left - gap, y: lane }, end).replace("M", "L")
          : curve(from, end);
      const path = svg("path", { d: `${d} m-6,-4 l6,4 l-6,4` });
      const joined = siblings.length > 1 && steps.find(({ name }) => name === link.target).wires;
      if (joined) path.style.stroke = branchColour(siblings.indexOf(link));
      return path;
    });
    this.wires.replaceChildren(...paths);
  }

  /** The height at which a step's value travels past other steps. */
  laneY(name) {
    const style = getComputedStyle(this.diagram);
    const rows = style.gridTemplateRows.split(" ").map(parseFloat);
    const row = this.places.get(name).row - 1;
    const above = rows.slice(0, row).reduce((sum, one) => sum + one + parseFloat(style.rowGap), 0);
    return parseFloat(style.paddingTop) + above + rows[row] / 2;
  }
}
