// The overview: the image, a column of maps for each layer, the answers, and the links between.
import { Answers } from "./answers.js";
import { curve, el, numberText, placeIn, shapeText, svg } from "./dom.js";
import { makePointable, markRegion, receptiveField } from "./fields.js";
import { Picture } from "./picture.js";
import { makeTile, paint, valueAt } from "./tiles.js";

const IMAGE = ":image";
const ANSWERS = ":answers";
const HINT =
  "Point at a map to see what one cell sees. Click a layer's name, a map or a bar for more.";

export class Flow {
  unfolded = new Set(); // stages, each by the name of its last layer
  columns = new Map();
  pinnedHeat = null;

  constructor(view) {
    this.view = view;
    this.picture = new Picture(view);
    this.answers = new Answers(view);
    this.wires = svg("svg", { class: "wires", "aria-hidden": true });
    this.cone = svg("svg", { class: "cone", "aria-hidden": true });
    this.stage = el(".flow", {}, this.wires, this.picture.element, this.answers.element, this.cone);
    this.status = el("p.status", { role: "status" }, HINT);
    this.element = el(
      ".overview",
      {},
      el(".toolbar", {}, this.status),
      el(".scroller", {}, this.stage),
    );
    new ResizeObserver(() => this.drawWires()).observe(this.stage);
  }

  draw(scene) {
    this.scene = scene;
    const layout = JSON.stringify([scene.plan.layers, scene.input, [...this.unfolded]]);
    const rebuilt = layout !== this.layout;
    this.layout = layout;
    if (rebuilt) this.build();
    this.picture.draw(scene);
    const answers = this.answers.rows.length;
    this.answers.draw(scene);
    for (const column of this.columns.values()) this.paintColumn(column);
    this.showHeat(this.pointedHeat);
    if (rebuilt || answers !== this.answers.rows.length) this.drawWires();
    this.weighAnswerWires();
  }

  build() {
    for (const column of this.columns.values()) column.element.remove();
    this.columns.clear();
    for (const stage of this.scene.plan.stages) {
      const open = this.unfolded.has(stage.at(-1));
      for (const name of open ? stage : stage.slice(-1)) {
        this.columns.set(name, this.makeColumn(name, stage, open));
        this.answers.element.before(this.columns.get(name).element);
      }
    }
    this.stage.classList.toggle(
      "staged",
      this.scene.plan.stages.some((stage) => stage.length > 1),
    );
    this.point(null);
  }

  makeColumn(name, stage, open) {
    const { shape, kind, colour } = this.scene.plan.layers[name];
    const [channels, ...sides] = shape;
    const tiles = this.scene.maps[name].channels.map((_, index) => {
      const tile = makeTile("button", sides);
      const channel = () => this.scene.maps[name].channels[index];
      const point = (cell) => this.point(cell && { name, index, cell });
      makePointable(tile, sides, point, () => this.view.openChannel([name, channel()]));
      return tile;
    });
    const about = [el("b", {}, name), el("span", {}, kind), el("span", {}, shapeText(shape))];
    const title = el("button.head", { onclick: () => this.view.openBlock(name) }, ...about);
    title.title = `Look inside ${name}`;
    const more = el(".more", {}, channels > tiles.length && `+${channels - tiles.length} more`);
    const heat = this.makeHeatTile(name);
    const folder = el(
      ".folder",
      {},
      stage.length > 1 && name === stage.at(-1) && this.foldButton(stage, open),
    );
    const body = el(".body", {}, ...tiles, more);
    const element = el(".column.layer", {}, title, folder, body, el(".foot", {}, heat));
    element.classList.toggle("folded", stage.length > 1 && !open);
    element.style.setProperty("--colour", colour);
    return { name, stage, sides, element, title, tiles, heat, folder };
  }

  foldButton(stage, open) {
    const last = stage.at(-1);
    const button = el("button.chip.small", {}, open ? "Fold" : `${stage.length} layers`);
    button.ariaExpanded = open;
    button.title = stage.join(", ");
    button.onclick = () => {
      if (!this.unfolded.delete(last)) this.unfolded.add(last);
      this.draw(this.scene);
      this.columns.get(last).folder.firstChild.focus({ preventScroll: true });
    };
    return button;
  }

  makeHeatTile(name) {
    const tile = makeTile("button", this.scene.input.slice(1), {
      ariaLabel: `Evidence at ${name}`,
    });
    tile.classList.add("evidence");
    tile.under = el("img", { alt: "" });
    tile.prepend(tile.under);
    tile.onpointerenter = (event) => event.pointerType !== "touch" && this.showHeat(name);
    tile.onpointerleave = () => this.showHeat(null);
    tile.onclick = () => this.pinHeat(this.pinnedHeat === name ? null : name);
    return tile;
  }

  paintColumn({ name, title, tiles, heat }) {
    const { request } = this.view;
    const maps = this.scene.maps[name];
    title.ariaPressed = request.block === name;
    tiles.forEach((tile, index) => {
      const channel = String([name, maps.channels[index]]);
      paint(tile.canvas, maps, index);
      tile.ariaLabel = `${name}, channel ${maps.channels[index]}`;
      tile.ariaPressed = String(request.channel) === channel;
      tile.classList.toggle("off", request.off.map(String).includes(channel));
    });
    const heatmap = this.view.heatmaps()?.[name];
    heat.classList.toggle("blank", !heatmap);
    heat.under.src = this.scene.seen;
    if (heatmap) paint(heat.canvas, heatmap, 0, COLOURS.heat);
  }

  pinHeat(name) {
    this.pinnedHeat = name;
    this.showHeat(null);
  }

  showHeat(pointed) {
    this.pointedHeat = pointed;
    this.picture.overlay(this.view.heatmaps()?.[pointed ?? this.pinnedHeat]);
    for (const { name, heat } of this.columns.values()) heat.ariaPressed = name === this.pinnedHeat;
  }

  /** The last layer that has enough cells to show a place. */
  usualHeatLayer() {
    const columns = [...this.columns.values()];
    return (columns.findLast(({ sides }) => Math.min(...sides) > 2) ?? columns[0]).name;
  }

  get downwards() {
    return getComputedStyle(this.stage).flexDirection === "column";
  }

  /** The links between the columns on screen. A folded layer's links go to its stage. */
  visibleLinks() {
    const order = [IMAGE, ...this.columns.keys(), ANSWERS];
    const stageOf = (name) => this.scene.plan.stages.find((stage) => stage.includes(name));
    const visible = (name) => (order.includes(name) ? name : stageOf(name).at(-1));
    const links = new Map();
    for (const link of this.scene.plan.links) {
      const [source, target] = [link.source, link.target].map(visible);
      const mixes = link.mixes || source !== link.source || target !== link.target;
      const skipped = order.indexOf(target) - order.indexOf(source) - 1;
      if (source !== target) links.set(`${source} ${target}`, { source, target, mixes, skipped });
    }
    return [...links.values()];
  }

  endsOf(name) {
    if (name === IMAGE) return [this.picture.tile];
    if (name !== ANSWERS) return this.columns.get(name).tiles;
    return this.downwards ? [] : this.answers.rows;
  }

  drawWires() {
    if (!this.scene) return;
    const links = this.visibleLinks();
    const { downwards } = this;
    this.stage.classList.toggle(
      "skipping",
      links.some((link) => link.skipped),
    );
    const places = (name) => this.endsOf(name).map((end) => placeIn(this.stage, end));
    this.paths = links.flatMap((link) => {
      if (link.skipped) return downwards ? [] : [{ ...link, path: this.arc(link) }];
      const starts = places(link.source);
      return places(link.target).flatMap((end, index) =>
        starts
          .filter((_, from) => link.mixes || from === index || link.source === IMAGE)
          .map((start) => ({
            ...link,
            index,
            path: svg("path", { d: curve(start, end, downwards) }),
          })),
      );
    });
    for (const { path, mixes, source } of this.paths)
      path.classList.toggle("lone", !mixes || source === IMAGE);
    this.wires.replaceChildren(...this.paths.map(({ path }) => path));
    this.weighAnswerWires();
  }

  /** A link that skips columns passes over their titles. */
  arc({ source, target, skipped }) {
    const ends = { [IMAGE]: this.picture, [ANSWERS]: this.answers };
    const [from, to] = [source, target].map((name) =>
      placeIn(this.stage, (ends[name] ?? this.columns.get(name)).element),
    );
    const top = from.top - Math.min(44, 14 + 7 * skipped);
    const d = `M${from.x + 8},${from.top} C${from.x + 8},${top} ${to.x - 8},${top} ${to.x - 8},${to.top}`;
    return svg("path", { d, class: "skip" });
  }

  weighAnswerWires() {
    for (const { target, index, path } of this.paths ?? []) {
      const answer = target === ANSWERS && this.scene.answers[index];
      if (answer) path.style.opacity = 0.06 + 0.6 * answer.probability;
    }
  }

  point(at) {
    const regions = at ? receptiveField(this.scene.plan.links, at.name, at.cell) : new Map();
    markRegion(this.picture.tile, regions.get(IMAGE), this.scene.input.slice(1));
    for (const { name, sides, tiles } of this.columns.values()) {
      tiles.forEach((tile, index) => {
        const beside = name === at?.name && index !== at.index;
        markRegion(tile, beside ? null : regions.get(name), sides);
      });
    }
    for (const { target, index, path } of this.paths ?? []) {
      path.classList.toggle("lit", target === at?.name && index === at.index);
    }
    this.cone.replaceChildren(...(at ? this.coneTo(at, regions) : []));
    this.status.replaceChildren(...(at ? this.describe(at, regions.get(IMAGE)) : [HINT]));
  }

  /** Joins the marked regions along the row that is pointed at, back to the image. */
  coneTo({ index }, regions) {
    const reached = [...this.columns.values()].filter(({ name }) => regions.has(name));
    const tiles = [this.picture.tile, ...reached.map(({ tiles }) => tiles[index] ?? tiles.at(-1))];
    const places = tiles.map((tile) => placeIn(this.stage, tile.field));
    return places.slice(1).map((to, step) => {
      const from = places[step];
      const corners = this.downwards
        ? [from.left, from.bottom, from.right, from.bottom, to.right, to.top, to.left, to.top]
        : [from.right, from.top, from.right, from.bottom, to.left, to.bottom, to.left, to.top];
      return svg("polygon", { points: corners.join(" ") });
    });
  }

  describe({ name, index, cell }, field) {
    const maps = this.scene.maps[name];
    const whole = String(maps.sides) === String(this.columns.get(name).sides);
    const value = whole ? ` is about ${numberText(valueAt(maps, index, cell))}. It` : "";
    const size = shapeText([field.bottom - field.top + 1, field.right - field.left + 1]);
    return [
      el("b", {}, `${name}, channel ${maps.channels[index]}`),
      `: the cell in row ${cell[0]}, column ${cell[1]}${value} has a receptive field of `,
      el("b", {}, `${size} pixels`),
      field.everywhere ? ", plus others through pooling or attention." : ".",
    ];
  }
}
