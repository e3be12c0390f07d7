// One channel: its map, its near twins, what excites it, and a switch that turns it off.
import { el, numberText, panel, percent } from "./dom.js";
import { makeTile, paint } from "./tiles.js";

const part = (title, caption, ...content) =>
  el(".part", {}, el("h3", {}, title), ...content, el("p", {}, caption));

export class ChannelPanel {
  constructor(view, name) {
    this.view = view;
    this.name = name;
    const [count, ...sides] = view.scene.plan.layers[name].shape;
    this.sides = sides;
    this.map = makeTile("div", sides);
    this.range = el("span");
    this.twins = el(".twins");
    this.twinsNote = el("span");
    const parts = [
      part("Its map", this.range, this.map),
      part("Nearest twins", this.twinsNote, this.twins),
    ];
    if (view.served) parts.push(...this.makeStudy());
    const close = () => view.ask({ channel: null });
    this.element = panel(
      "Channel",
      `of the ${count} in ${name}`,
      close,
      el(".study", {}, ...parts),
    );
    this.heading = this.element.querySelector("h2");
    if (view.served) this.element.querySelector(".close").before(this.makeControls(count));
  }

  makeStudy() {
    this.patches = el(".patches");
    this.among = el("span");
    this.synthesised = el("img.synthesised", { alt: "The synthesised image" });
    this.progress = el("progress", { ariaLabel: "Synthesising" });
    this.synthesisNote = el("span");
    return [
      part("Patches that excite it most", this.among, this.patches),
      part(
        "Synthesised to excite it",
        this.synthesisNote,
        el("div", {}, this.synthesised, this.progress),
      ),
    ];
  }

  makeControls(count) {
    const { view, name } = this;
    const stepper = (label, step) => {
      const onclick = () =>
        view.ask({ channel: [name, (view.request.channel[1] + step + count) % count] });
      return el("button.chip", { onclick }, label);
    };
    this.switch = el("button.switch", { role: "switch" }, el("i"), "Channel on");
    this.switch.onclick = () => {
      const { off, channel } = view.request;
      const others = off.filter((one) => String(one) !== String(channel));
      view.ask({ off: others.length < off.length ? others : [...off, channel] });
    };
    this.effect = el("span.effect", { role: "status" });
    return el(".chips", {}, this.effect, this.switch, stepper("Previous", -1), stepper("Next", 1));
  }

  draw({ tiles, correlations }) {
    const { scene, served } = this.view;
    this.heading.textContent = `Channel ${tiles.channels[0]}`;
    paint(this.map.canvas, tiles, 0);
    this.range.textContent = `From ${numberText(tiles.low[0])} to ${numberText(tiles.high[0])}.`;
    const shown = String(tiles.channels);
    if (shown !== this.shown)
      this.twins.replaceChildren(...tiles.channels.slice(1).map((n) => this.twin(n)));
    this.shown = shown;
    correlations.forEach((correlation, index) => {
      const [tile, caption] = this.twins.children[index].children;
      paint(tile.canvas, tiles, index + 1);
      caption.replaceChildren(
        `${tiles.channels[index + 1]}: `,
        el("b", {}, numberText(correlation, 1)),
      );
    });
    this.twinsNote.textContent = correlations.length
      ? "Channel: correlation, on this image."
      : "None, since this map is flat.";
    if (served) this.drawSwitch(scene);
    if (served && scene.study) this.drawStudy(scene.study);
  }

  twin(channel) {
    const { view, name } = this;
    const opens = {
      onclick: () => view.ask({ channel: [name, channel] }),
      ariaLabel: `Channel ${channel}`,
    };
    const tile = view.served ? makeTile("button", this.sides, opens) : makeTile("div", this.sides);
    return el("figure", {}, tile, el("figcaption"));
  }

  drawSwitch({ answers }) {
    const { off, channel } = this.view.request;
    const isOff = off.map(String).includes(String(channel));
    this.switch.ariaChecked = !isOff;
    this.effect.hidden = !isOff;
    const change = (answer) => Math.abs(answer.probability - answer.before);
    const [most] = answers.filter((one) => "before" in one).sort((a, b) => change(b) - change(a));
    this.effect.textContent = most
      ? `${most.label}: ${percent(most.before)} → ${percent(most.probability)}`
      : "";
  }

  drawStudy({ patches, among, synthesised, progress }) {
    const images = (patches ?? []).map((src) => el("img", { src, alt: "A patch" }));
    if (String(patches) !== this.patchesShown) this.patches.replaceChildren(...images);
    this.patchesShown = String(patches);
    const found = patches?.length ? "Receptive fields, from" : "It stays at zero on all";
    this.among.textContent = `${patches ? found : "Searching"} ${among}.`;
    this.synthesised.src = synthesised;
    this.progress.value = progress;
    this.progress.hidden = progress === 1;
    this.synthesisNote.textContent =
      progress < 1 ? `Gradient ascent: ${percent(progress)}` : "By gradient ascent, from noise.";
  }
}
