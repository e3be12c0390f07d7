// A convolution's window as it slides, with the numbers that make one output.
import { el, numberText } from "./dom.js";
import { makePointable, markRegion } from "./fields.js";
import { makeTile, paintNumbers } from "./tiles.js";

const STEP_MS = 600;
const sidesOf = (rows) => [rows.length, rows[0].length];
const figure = (content, caption) => el("figure", {}, content, el("figcaption", {}, caption));
const sign = (text) => el("span.sign", {}, text);

function numberGrid(rows, largest) {
  const cells = rows.flat().map((value) => {
    const cell = el(value < 0 ? "span.negative" : "span", {}, numberText(value, largest));
    cell.style.setProperty("--size", Math.abs(value) / (largest || 1));
    return cell;
  });
  const grid = el(rows[0].length > 3 ? ".numbers.dense" : ".numbers", {}, ...cells);
  grid.style.setProperty("--across", rows[0].length);
  return grid;
}

export class SlidingWindow {
  playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;

  constructor(data) {
    const sides = sidesOf(data.output);
    this.cell = [Math.floor(sides[0] / 2), Math.floor(sides[1] / 4)];
    this.input = makeTile("div", sidesOf(data.input));
    this.output = makeTile("button", sides, { ariaLabel: "Output. Arrow keys move the window." });
    makePointable(this.output, sides, (cell) => {
      this.held = Boolean(cell);
      this.moveTo(cell ?? this.cell);
    });
    this.sum = el(".sum");
    this.captions = [el("span"), el("span")];
    this.player = el("button.chip", { onclick: () => this.play(!this.playing) });
    const maps = [this.input, this.output].map((tile, side) => figure(tile, this.captions[side]));
    const lead = el("p", {}, "Point at the output to move the window yourself.");
    const header = el("header", {}, el("h3", {}, "The sliding window"), lead, this.player);
    this.element = el(".window", {}, header, el(".parts", {}, maps[0], this.sum, maps[1]));
    this.play(this.playing);
    const timer = setInterval(() => {
      if (!this.element.isConnected) clearInterval(timer);
      else if (this.playing && !this.held) this.slide();
    }, STEP_MS);
  }

  play(playing) {
    this.playing = playing;
    this.player.textContent = playing ? "Pause" : "Play";
  }

  draw(data) {
    this.data = data;
    paintNumbers(this.input.canvas, data.input);
    paintNumbers(this.output.canvas, data.output);
    const part = data.corner.some(Boolean) ? "the middle of " : "";
    this.captions[0].textContent = `Input: ${part}channel ${data.inputChannel}`;
    this.captions[1].textContent = `Output: ${part}channel ${data.channel}`;
    this.moveTo(this.cell);
  }

  slide() {
    const [height, width] = sidesOf(this.data.output);
    const next = (this.cell[0] * width + this.cell[1] + 1) % (height * width);
    this.moveTo([Math.floor(next / width), next % width]);
  }

  moveTo([row, column]) {
    this.cell = [row, column];
    const { input, kernel, share, rest, output, stride, dilation, others, bias } = this.data;
    const rows = kernel.map((_, i) => row * stride[0] + i * dilation[0]);
    const columns = kernel[0].map((_, j) => column * stride[1] + j * dilation[1]);
    const under = { top: rows[0], bottom: rows.at(-1), left: columns[0], right: columns.at(-1) };
    markRegion(this.input, under, sidesOf(input));
    markRegion(
      this.output,
      { top: row, bottom: row, left: column, right: column },
      sidesOf(output),
    );
    const largest = (numbers) => Math.max(...numbers.flat().map(Math.abs));
    const term = (numbers) => el("b.term", {}, numberText(numbers[row][column], largest(output)));
    const patch = rows.map((i) => columns.map((j) => input[i][j]));
    const added = [others && `${others} other channel${others > 1 ? "s" : ""}`, bias && "bias"];
    const addedText = added.filter(Boolean).join(" and ");
    const products = [
      figure(numberGrid(patch, largest(input)), "Under the window"),
      sign("×"),
      figure(numberGrid(kernel, largest(kernel)), "Kernel"),
    ];
    const terms = [
      sign("→"),
      figure(term(share), "Sum of products"),
      ...(addedText ? [sign("+"), figure(term(rest), addedText)] : []),
      sign("="),
      figure(term(output), "Output"),
    ];
    this.sum.replaceChildren(el("div", {}, ...products), el("div", {}, ...terms));
  }
}
