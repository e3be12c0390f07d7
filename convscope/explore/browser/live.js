// The camera and the drawing pad. Both paint one canvas, whose frames are sent and then dropped.
import { el } from "./dom.js";

const PAD_SIDE = 320;
const FRAME_MS = 40;
const BRUSH = 0.06; // of the pad's side
const INKS = { white: "#fff", black: "#000", red: "#e5392e", green: "#2fa84f", blue: "#2f6fe5" };
const PEN_KEYS = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

export class LiveInput {
  mode = null; // "camera", "pad" or null

  constructor(photo, changed) {
    this.photo = photo;
    this.changed = changed;
    this.canvas = el("canvas.live", { hidden: true, tabIndex: 0 });
    this.canvas.ariaLabel = "Drawing pad. Arrow keys move the pen, and with Shift they draw.";
    this.pen = this.canvas.getContext("2d");
    this.note = el("p.note", { role: "status" });
    this.buttons = {
      pad: el("button.chip", { onclick: () => this.toggle("pad") }, "Draw"),
      camera: el("button.chip", { onclick: () => this.toggle("camera") }, "Camera"),
    };
    this.palette = this.makePalette();
    const modes = el(".chips", {}, ...Object.values(this.buttons));
    this.controls = el(".controls", {}, modes, this.palette, this.note);
    this.listenToPen();
    this.setMode(null);
  }

  makePalette() {
    const swatches = Object.entries(INKS).map(([name, ink]) => {
      const swatch = el("button.swatch", { ariaLabel: `Draw in ${name}` });
      swatch.style.background = ink;
      swatch.onclick = () => {
        this.ink = ink;
        for (const other of swatches) other.ariaPressed = other === swatch;
      };
      return swatch;
    });
    swatches[0].onclick();
    const clear = () => {
      this.pen.fillStyle = this.ink === INKS.black ? INKS.white : INKS.black;
      this.pen.fillRect(0, 0, this.canvas.width, this.canvas.height);
      this.changed();
    };
    return el(".chips", {}, ...swatches, el("button.chip", { onclick: clear }, "Clear"));
  }

  fit([, height, width]) {
    if (this.sides && height * this.sides[1] !== width * this.sides[0]) this.setMode(null);
    this.sides = [height, width];
  }

  async toggle(mode) {
    const wanted = this.mode === mode ? null : mode;
    this.setMode(wanted);
    if (wanted) {
      const [height, width] = this.sidesWithin(PAD_SIDE);
      Object.assign(this.canvas, { width, height });
      this.pen.drawImage(this.photo, 0, 0, width, height);
    }
    if (wanted === "camera") await this.startCamera();
    this.changed();
  }

  setMode(mode) {
    this.video?.srcObject.getTracks().forEach((track) => track.stop());
    this.video = null;
    this.mode = mode;
    this.canvas.hidden = !mode;
    this.canvas.inert = mode !== "pad";
    this.palette.hidden = mode !== "pad";
    this.note.textContent = mode === "camera" ? "Frames are never stored." : "";
    for (const [name, button] of Object.entries(this.buttons)) button.ariaPressed = name === mode;
  }

  async startCamera() {
    if (!navigator.mediaDevices)
      return this.refuse("Browsers allow the camera only on HTTPS or localhost.");
    let stream;
    try {
      stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
    } catch {
      return this.refuse("The camera did not start. Allow it in your browser, and try again.");
    }
    if (this.mode !== "camera" || this.video) return stream.getTracks().forEach((t) => t.stop());
    const video = el("video", { srcObject: stream, muted: true, playsInline: true });
    this.video = video;
    // A timer, unlike an animation frame, also notices in a hidden tab that the view has gone.
    const timer = setInterval(() => {
      if (!this.canvas.isConnected) this.setMode(null);
      if (this.video === video) this.copyVideo();
      else clearInterval(timer);
    }, FRAME_MS);
    await video.play();
  }

  refuse(reason) {
    this.setMode(null);
    this.note.textContent = reason;
  }

  copyVideo() {
    const { videoWidth, videoHeight } = this.video;
    const { width, height } = this.canvas;
    const scale = Math.max(width / videoWidth, height / videoHeight);
    const size = [videoWidth * scale, videoHeight * scale];
    this.pen.drawImage(this.video, (width - size[0]) / 2, (height - size[1]) / 2, ...size);
  }

  listenToPen() {
    let at = [0.5, 0.5];
    const moveTo = (to, drawing) => {
      if (drawing) this.stroke(at, to);
      at = to;
    };
    const under = ({ offsetX, offsetY, target }) => [
      offsetX / target.clientWidth,
      offsetY / target.clientHeight,
    ];
    this.canvas.onpointerdown = (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      at = under(event);
      moveTo(at, true);
    };
    this.canvas.onpointermove = (event) => moveTo(under(event), event.buttons === 1);
    this.canvas.onkeydown = (event) => {
      const step = PEN_KEYS[event.key];
      if (!step) return;
      event.preventDefault();
      moveTo(
        at.map((share, axis) => share + BRUSH * step[axis]),
        event.shiftKey,
      );
    };
  }

  stroke(from, to) {
    const { width, height } = this.canvas;
    Object.assign(this.pen, { strokeStyle: this.ink, lineWidth: BRUSH * width, lineCap: "round" });
    this.pen.beginPath();
    this.pen.moveTo(from[0] * width, from[1] * height);
    this.pen.lineTo(to[0] * width, to[1] * height);
    this.pen.stroke();
    this.changed();
  }

  sidesWithin(longest) {
    return this.sides.map((side) => Math.ceil((side * longest) / Math.max(...this.sides)));
  }

  /** Returns the present frame as a JPEG in Base64, or null if nothing is live. */
  frame() {
    if (!this.mode) return null;
    const [height, width] = this.sidesWithin(Math.min(PAD_SIDE, 2 * Math.max(...this.sides)));
    const pen = el("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
    pen.imageSmoothingQuality = "high";
    pen.drawImage(this.canvas, 0, 0, width, height);
    return pen.canvas.toDataURL("image/jpeg", 0.92).split(",")[1];
  }
}
