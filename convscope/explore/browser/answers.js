// The bars of the classes, or of a detector's boxes.
import { el, percent } from "./dom.js";
import { legend } from "./tiles.js";

export class Answers {
  rows = []; // kept between scenes, so that bars glide and a click is not lost

  constructor(view) {
    this.view = view;
    this.title = el("b");
    this.opener = el("button.chip.small", { onclick: () => view.openBlock(view.scene.plan.head) });
    this.list = el(".body");
    this.restore = el("button.chip", { onclick: () => view.ask({ off: [] }) });
    const legends = [legend(COLOURS.maps, "low", "high"), legend(COLOURS.heat, "none", "most")];
    const named = ["Maps", "Evidence"].flatMap((name, i) => [el("span", {}, name), legends[i]]);
    this.element = el(
      ".column.answers",
      {},
      el(".head", {}, this.title, this.opener),
      this.list,
      el(".foot", {}, el(".legends", {}, ...named)),
    );
    this.list.append(this.restore);
  }

  draw(scene) {
    const { request } = this.view;
    this.title.textContent = scene.title;
    this.opener.hidden = !scene.plan.head;
    this.opener.textContent = `Open ${scene.plan.head}`;
    this.restore.hidden = !request.off.length;
    this.restore.textContent = `${request.off.length} off: switch back on`;
    while (this.rows.length > scene.answers.length) this.rows.pop().remove();
    while (this.rows.length < scene.answers.length) this.addRow();
    const chosen = this.view.chosenAnswer();
    scene.answers.forEach((answer, index) => {
      const row = this.rows[index];
      const usual = scene.usual.targets.includes(answer.target);
      row.classList.toggle("shown", chosen ? chosen === answer : usual);
      row.ariaPressed = chosen === answer;
      row.title = answer.label;
      row.label.textContent = answer.label;
      row.share.textContent = percent(answer.probability);
      row.was.textContent = "before" in answer ? `${Math.round(100 * answer.before)} → ` : "";
      row.style.setProperty("--share", answer.probability);
      row.style.setProperty("--before", answer.before ?? 0);
      row.style.setProperty("--colour", answer.colour ?? "var(--accent)");
      row.onclick = () => this.view.chooseTarget(chosen === answer ? null : answer.target);
    });
  }

  addRow() {
    const parts = { label: el("span.label"), was: el("span.was"), share: el("span.share") };
    const row = el("button.answer", {}, ...Object.values(parts), el("i.bar"));
    this.rows.push(Object.assign(row, parts));
    this.restore.before(row);
  }
}
