// The input image, with a detector's boxes, a heatmap and a receptive field on top.
import { el, setEdges, shapeText } from "./dom.js";
import { LiveInput } from "./live.js";
import { makeTile, paint } from "./tiles.js";

export class Picture {
  constructor(view) {
    this.view = view;
    this.photo = el("img", { alt: "The input image" });
    this.boxes = el(".boxes");
    this.tile = makeTile("div", [1, 1]);
    this.tile.classList.add("photo");
    this.tile.canvas.className = "heat";
    this.tile.canvas.after(this.boxes);
    this.live = view.served && new LiveInput(this.photo, () => view.ask());
    this.tile.prepend(this.photo, this.live ? this.live.canvas : "");
    this.seen = el("img", { alt: "" });
    this.size = el("span");
    this.heatLabel = el("p.band-label");
    const seen = el(".seen", {}, this.seen, this.size);
    this.element = el(
      ".column.picture",
      {},
      el(".head", {}, el("b", {}, "Image")),
      el(".body", {}, this.tile, seen, this.live.controls),
      el(".foot", {}, this.heatLabel),
    );
  }

  draw(scene) {
    const [, height, width] = scene.input;
    this.tile.style.setProperty("--aspect", width / height);
    if (scene.photo) this.photo.src = scene.photo.url;
    if (scene.photo) this.photo.classList.toggle("coarse", scene.photo.coarse);
    this.seen.src = scene.seen;
    this.size.textContent = `The network gets it as ${shapeText(scene.input)} numbers.`;
    const chosen = this.view.chosenAnswer();
    const label = el("b", {}, chosen?.label ?? scene.usual.label);
    this.heatLabel.replaceChildren("Evidence for ", label, el("br"), "at each layer");
    this.heatLabel.hidden = !this.view.heatmaps();
    const boxed = scene.answers.filter((answer) => answer.box);
    this.boxes.replaceChildren(...boxed.map((answer) => this.box(answer, chosen)));
  }

  box(answer, chosen) {
    const box = el(".box", {}, el("span", {}, answer.label));
    box.style.setProperty("--colour", answer.colour);
    box.classList.toggle("aside", Boolean(chosen) && chosen !== answer);
    box.classList.toggle("high", answer.box[1] < 0.07);
    setEdges(box, answer.box);
    return box;
  }

  overlay(heatmap) {
    this.tile.classList.toggle("heated", Boolean(heatmap));
    if (heatmap) paint(this.tile.canvas, heatmap, 0, COLOURS.heat);
  }
}
