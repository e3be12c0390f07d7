// Small helpers for elements and for the curves between them.

/** Makes an element from "tag.class.class". Children that are strings stay text. */
export function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag || "div"), properties);
  element.classList.add(...classes);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const shapeText = (shape) => shape.join("×");
export const percent = (share) => `${Math.round(100 * share)} %`;
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** Writes a value with as many decimals as suit the `largest` of those that it stands among. */
export function numberText(value, largest = Math.abs(value)) {
  const decimals = clamp(1 - Math.floor(Math.log10(largest || 1)), largest >= 100 ? 0 : 2, 9);
  const text =
    decimals > 3 && value ? value.toExponential(0) : value.toFixed(Math.min(3, decimals));
  return text.replace(/^-(?=[0.]+$)/, "").replace("-", "−");
}

/** Returns an element's edges and middle, measured from the corner of `frame`. */
export function placeIn(frame, element) {
  const origin = frame.getBoundingClientRect();
  const { left, top, width, height } = element.getBoundingClientRect();
  const x = left - origin.left;
  const y = top - origin.top;
  const middle = { x: x + width / 2, y: y + height / 2 };
  return { left: x, top: y, right: x + width, bottom: y + height, width, height, ...middle };
}

/** Returns the path of a curve from one place to another that lies to its right, or below it. */
export function curve(from, to, downwards = false) {
  if (downwards) {
    const y = (from.bottom + to.top) / 2;
    return `M${from.x},${from.bottom} C${from.x},${y} ${to.x},${y} ${to.x},${to.top}`;
  }
  const x = (from.right + to.left) / 2;
  return `M${from.right},${from.y} C${x},${from.y} ${x},${to.y} ${to.left},${to.y}`;
}

export function setEdges(element, [left, top, right, bottom]) {
  element.style.inset = [top, 1 - right, 1 - bottom, left].map((v) => `${100 * v}%`).join(" ");
}

export function panel(title, lead, close, ...children) {
  const button = el("button.close", { onclick: close, ariaLabel: `Close ${title}` }, "×");
  const header = el("header", {}, el("h2", {}, title), el("p", {}, lead), button);
  return el("section.panel", { ariaLabel: title }, header, ...children);
}

export function reveal(element) {
  const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  element.scrollIntoView({ behavior: calm ? "auto" : "smooth", block: "nearest" });
}
