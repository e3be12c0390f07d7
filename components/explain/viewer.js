const SMALLEST_BOX = 0.02;
const TAG_ROOM = { above: 0.05, across: 0.3 };

function place(element, [left, top, right, bottom]) {
  element.style.inset = [top, 1 - right, 1 - bottom, left].map((v) => `${100 * v}%`).join(" ");
}

function boxButton({ number, edges, text, colour, ink, aside, brief, chosen }, choose) {
  const [button, tag, words] = ["button", "span", "b"].map((kind) => document.createElement(kind));
  const [left, top, right, bottom] = edges;
  words.textContent = ` · ${text}`;
  tag.append(number, words);
  button.append(tag);
  button.ariaLabel = `Box ${number}: ${text}`;
  button.ariaPressed = chosen;
  const looks = { aside, brief, high: top < TAG_ROOM.above, far: left > 1 - TAG_ROOM.across };
  for (const [name, on] of Object.entries(looks)) button.classList.toggle(name, on);
  button.style.setProperty("--colour", colour);
  button.style.setProperty("--ink", ink);
  // Small boxes lie on top, so that one inside another can be clicked.
  button.style.zIndex = Math.round(1e5 * (1 - (right - left) * (bottom - top)));
  place(button, edges);
  button.onclick = () => choose(chosen ? null : number);
  return button;
}

function showBoxes(layer, all, boxes, choose) {
  const focused = [...layer.children].indexOf(layer.getRootNode().activeElement);
  layer.replaceChildren(...boxes.map((box) => boxButton(box, choose)));
  layer.children[focused]?.focus({ preventScroll: true });
  all.hidden = !boxes.some((box) => box.aside || box.chosen);
  all.onclick = () => choose(null);
  layer.onkeydown = (event) => {
    if (event.key === "Escape") choose(null);
  };
}

export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  const find = (selector) => parentElement.querySelector(selector);
  const [frame, photo, heat, cells, box, slider, grid, uncover] = [
    ".frame", ".photo", ".heat", ".cells", ".box", ".opacity", ".grid", ".uncover",
  ].map(find);

  frame.style.setProperty("--aspect", data.aspect);
  photo.src = data.photo;
  photo.classList.toggle("small", data.small);
  heat.src = data.heat;
  heat.hidden = Boolean(data.bare);
  place(cells, data.input);
  cells.style.backgroundSize = `${100 / data.columns}% ${100 / data.rows}%`;
  find(".scale i").style.backgroundImage = `url(${data.scale})`;
  grid.onchange = () => (cells.hidden = !grid.checked);

  heat.style.opacity = slider.value = data.opacity;
  slider.oninput = () => (heat.style.opacity = slider.value);
  slider.onchange = () => setStateValue("opacity", Number(slider.value));

  frame.classList.toggle("detector", Boolean(data.boxes));
  const choose = (number) => setTriggerValue("choice", { number });
  showBoxes(find(".found"), find(".all"), data.boxes ?? [], choose);
  if (data.boxes) {
    frame.onpointerdown = null;
    draw(null);
    return;
  }

  function draw(edges) {
    box.hidden = uncover.hidden = !edges;
    if (edges) place(box, edges);
  }

  function hide(edges) {
    draw(edges);
    setStateValue("box", edges && { of: data.subject, edges });
  }

  function point(event) {
    const { left, top, width, height } = frame.getBoundingClientRect();
    const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
    return shares.map((share) => Math.min(1, Math.max(0, share)));
  }

  frame.onpointerdown = (down) => {
    const [x0, y0] = point(down);
    const edgesTo = (event) => {
      const [x, y] = point(event);
      return [Math.min(x, x0), Math.min(y, y0), Math.max(x, x0), Math.max(y, y0)];
    };
    frame.setPointerCapture(down.pointerId);
    frame.onpointermove = (event) => draw(edgesTo(event));
    frame.onpointerup = (event) => {
      frame.onpointermove = frame.onpointerup = null;
      const edges = edgesTo(event);
      const dragged = Math.min(edges[2] - edges[0], edges[3] - edges[1]) > SMALLEST_BOX;
      hide(dragged ? edges : null);
    };
  };
  uncover.onclick = () => hide(null);
  draw(data.box);
}
