// The whole view. It draws the scenes that it is shown, and tells a server what the user wants.
import { BlockPanel } from "./block.js";
import { ChannelPanel } from "./channel.js";
import { el, reveal } from "./dom.js";
import { Flow } from "./flow.js";
import { Moments } from "./moments.js";

const PATIENCE_MS = 15000;

export class View {
  request = { target: null, block: null, channel: null, off: [], moment: null };
  awaited = null; // the number of the message that is yet to be answered

  /** `send` takes a message for the server. Without it, the first scene must hold everything. */
  constructor(host, send) {
    this.send = send;
    this.served = Boolean(send);
    this.flow = new Flow(this);
    this.moments = new Moments(this);
    this.panelPlace = el("div");
    this.element = el(".explore", {}, this.flow.element, this.panelPlace);
    this.flow.status.after(this.moments.element);
    this.element.addEventListener("keydown", ({ key }) => key === "Escape" && this.closePanel());
    host.append(this.element);
  }

  show(scene) {
    const { live } = this.flow.picture;
    if (scene.subject !== this.scene?.subject) {
      this.request = scene.request;
      this.flow.pinHeat(null);
    }
    if (live && scene.picture !== this.scene?.picture) live.setMode(null);
    if (live) live.fit(scene.input);
    this.scene = scene;
    if (this.served) this.goOn(scene, live);
    // The next frame is sent first, so that the server works while this one is drawn.
    if (live.mode === "camera") setTimeout(() => this.draw());
    else this.draw();
  }

  /** Sends the next message, if there is more to ask. */
  goOn(scene, live) {
    // A scene that answers nothing comes from a new run of the page, which may drop a message.
    const unasked = scene.answering === null;
    const outdated = JSON.stringify(scene.request) !== JSON.stringify(this.request);
    if (unasked || scene.answering === this.awaited) this.awaited = null;
    const unfinished = scene.study?.progress < 1 || live.mode === "camera";
    if (this.changed || unfinished || (unasked && (outdated || live.mode))) this.post();
    this.element.classList.toggle("waiting", this.awaited !== null && outdated);
  }

  ask(changes = {}) {
    this.request = { ...this.request, ...changes };
    const chose = Object.keys(changes).length > 0;
    if (chose) this.draw();
    if (chose && this.served) this.element.classList.add("waiting");
    if (this.served) this.post();
  }

  /** Only one message is under way at a time, so a slow server gets fewer frames, not a queue. */
  post() {
    this.changed = this.awaited !== null;
    if (this.changed) return;
    const number = Math.floor(Math.random() * 2 ** 31);
    this.awaited = number;
    const frame = this.flow.picture.live.frame();
    this.send({ number, subject: this.scene.subject, request: this.request, frame });
    clearTimeout(this.retry);
    this.retry = setTimeout(() => {
      if (this.awaited !== number || !this.element.isConnected) return;
      this.awaited = null;
      this.post();
    }, PATIENCE_MS);
  }

  chosenAnswer() {
    return this.scene.answers.find((answer) => answer.target === this.request.target);
  }

  heatmaps() {
    return this.scene?.heatmaps[this.chosenAnswer()?.target ?? "usual"];
  }

  chooseTarget(target) {
    this.flow.pinHeat(
      target === null ? null : (this.flow.pinnedHeat ?? this.flow.usualHeatLayer()),
    );
    this.ask({ target });
  }

  openBlock(name) {
    this.open({ block: this.request.block === name ? null : name, channel: null });
  }

  openChannel(channel) {
    const same = String(channel) === String(this.request.channel);
    this.open({ channel: same ? null : channel, block: null });
  }

  open(changes) {
    this.opener = this.element.getRootNode().activeElement;
    this.revealing = true;
    this.ask(changes);
  }

  closePanel() {
    this.ask({ block: null, channel: null });
  }

  draw() {
    this.flow.draw(this.scene);
    this.moments.draw(this.scene);
    const { block, channel } = this.request;
    if (block) {
      const data = this.scene.blocks[block];
      const steps = data?.steps.map((step) => [step.name, step.title, step.shape]);
      this.drawPanel(["block", block, steps], data, () => new BlockPanel(this, block, data));
    } else if (channel) {
      const data = this.scene.channels[channel.join("/")];
      const key = ["channel", channel[0], this.scene.plan.layers[channel[0]]];
      this.drawPanel(key, data, () => new ChannelPanel(this, channel[0]));
    } else if (this.panelKey) {
      if (this.panelPlace.matches(":focus-within")) this.opener?.focus();
      this.panelKey = null;
      this.panelPlace.replaceChildren();
    }
  }

  /** The panel on screen stays until the next one's data has come. */
  drawPanel(key, data, make) {
    if (!data) return;
    if (JSON.stringify(key) !== this.panelKey) {
      this.panelKey = JSON.stringify(key);
      this.panel = make();
      this.panelPlace.replaceChildren(this.panel.element);
    }
    this.panel.draw(data);
    if (!this.revealing) return;
    this.revealing = false;
    this.panel.element.tabIndex = -1;
    this.panel.element.focus({ preventScroll: true });
    reveal(this.panel.element);
  }
}
