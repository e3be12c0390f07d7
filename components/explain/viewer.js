const SMALLEST_BOX = 0.02;

export default function ({ data, parentElement, setStateValue }) {
  const find = (selector) => parentElement.querySelector(selector);
  const [frame, photo, heat, cells, box, slider, grid, uncover] = [
    ".frame", ".photo", ".heat", ".cells", ".box", ".opacity", ".grid", "button",
  ].map(find);

  frame.style.setProperty("--aspect", data.aspect);
  photo.src = data.photo;
  photo.classList.toggle("small", data.small);
  heat.src = data.heat;
  cells.style.backgroundSize = `${100 / data.columns}% ${100 / data.rows}%`;
  find(".scale i").style.backgroundImage = `url(${data.scale})`;
  grid.onchange = () => (cells.hidden = !grid.checked);

  heat.style.opacity = slider.value = data.opacity;
  slider.oninput = () => (heat.style.opacity = slider.value);
  slider.onchange = () => setStateValue("opacity", Number(slider.value));

  function draw(edges) {
    box.hidden = uncover.hidden = !edges;
    if (!edges) return;
    const [left, top, right, bottom] = edges;
    box.style.inset = [top, 1 - right, 1 - bottom, left].map((v) => `${100 * v}%`).join(" ");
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
