// The slider that moves through a run's training.
import { el, percent } from "./dom.js";

export class Moments {
  constructor(view) {
    this.view = view;
    this.slider = el("input", { type: "range", min: 0, ariaLabel: "Training" });
    this.slider.oninput = () => {
      const { value, max } = this.slider;
      view.ask({ moment: value === max ? null : Number(value) });
    };
    this.words = el("span");
    this.element = el("label.moments", {}, el("b", {}, "Training"), this.slider, this.words);
  }

  draw({ moments = [] }) {
    this.element.hidden = !moments.length;
    const { moment } = this.view.request;
    this.slider.max = moments.length;
    this.slider.value = moment ?? moments.length;
    const share = moments[moment] ?? 1;
    const ends = { 0: "initial weights", 1: "finished" };
    this.words.textContent = ends[share] ?? `${percent(share)} done`;
    this.slider.ariaValueText = this.words.textContent;
  }
}
