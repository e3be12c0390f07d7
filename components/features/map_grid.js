export default function ({ data, parentElement, setStateValue }) {
  const grid = parentElement.querySelector(".maps");
  const { columns, rows } = data;
  const looks = {
    "--sheet": `url(${data.sheet})`,
    "--sheet-size": `${100 * columns}% ${100 * rows}%`,
    "--aspect": data.aspect,
    "--tile": `${data.side}px`,
  };
  for (const [name, value] of Object.entries(looks)) grid.style.setProperty(name, value);
  const percent = (place, count) => `${(100 * place) / Math.max(1, count - 1)}%`;

  function tile({ channel, group, colour, dead }) {
    const button = document.createElement("button");
    const note = dead ? ", dead" : group ? `, twin group ${group}` : "";
    button.title = button.ariaLabel = `Channel ${channel}${note}`;
    button.ariaPressed = channel === data.selected;
    button.classList.toggle("dead", Boolean(dead));
    button.style.backgroundPosition =
      `${percent(channel % columns, columns)} ${percent(Math.floor(channel / columns), rows)}`;
    if (group) {
      button.dataset.group = group;
      button.style.setProperty("--colour", colour);
    }
    button.onclick = () => setStateValue("channel", channel === data.selected ? null : channel);
    return button;
  }

  grid.replaceChildren(...data.tiles.map(tile));
}
