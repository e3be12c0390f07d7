// Draws the cards that Python lays out, and reports gestures. All text is set as text.
const HEIGHT = 46, ROW = 62, GAP = 14, WIDE = 340, NARROW = 240, SIDE = 80, TOP = 14;
const HINT = "Drag a block in, a card to move it, or its dot to link it. " +
  "Keys: ↑ ↓ select, with Shift several, with Alt move; L link; Enter look inside; Delete.";

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// How well a block matches a search: 0 is best, and -1 is no match.
function rank({ name, title, sentence }, wanted) {
  const names = [name, title].map(plain);
  return [
    names.includes(wanted),
    names.some((each) => each.startsWith(wanted)),
    names.some((each) => each.includes(` ${wanted}`)),
    names.some((each) => each.includes(wanted)),
    plain(sentence).includes(wanted),
  ].indexOf(true);
}

function plain(text) {
  return text.toLowerCase().replace(/[\s(),_-]+/g, " ").trim();
}

class Canvas {
  constructor(root) {
    this.root = root;
    this.find = (selector) => root.querySelector(selector);
    this.sheet = this.find(".sheet");
    this.nodes = new Map();
    this.find(".hint").textContent = HINT;
    const search = this.find("input");
    search.oninput = () => { this.filter(); this.find(".blocks").scrollTop = 0; };
    search.onkeydown = (event) => {
      const first = this.find(".blocks button");
      if (event.key === "Enter") first?.click();
      if (event.key === "ArrowDown") first?.focus();
    };
    const scroller = this.find(".scroller");
    scroller.onclick = (event) => event.target.closest(".card") || this.select([]);
    scroller.ondragover = (event) => { event.preventDefault(); this.mark(this.aim(event)); };
    scroller.ondrop = (event) => { event.preventDefault(); this.drop(this.aim(event)); };
    new ResizeObserver(() => this.shrinkToFit()).observe(scroller);
    root.addEventListener("dragend", () => { this.mark(null); this.dragged = null; });
  }

  update(data, send) {
    const hadFocus = this.sheet.contains(this.root.activeElement);
    const focused = this.cards?.findIndex((card) => this.nodes.get(card.id) === this.root.activeElement);
    Object.assign(this, { send, cards: data.cards });
    this.drawPalette(data.palette);
    this.drawCards();
    this.drawLinks(data.links);
    const moved = String(data.selection) !== String(this.selection);
    this.highlight(data.selection);
    const current = this.nodes.get(data.selection.at(-1));
    if (moved && current) this.reveal(current.dataset.id);
    if (hadFocus && !this.sheet.contains(this.root.activeElement)) {
      (current ?? this.nodes.get(this.cards[Math.min(focused, this.cards.length - 1)].id)).focus();
    }
  }

  shrinkToFit() {
    const scroller = this.find(".scroller");
    this.zoom = Math.max(0.7, Math.min(1, scroller.clientWidth / this.width));
    if (this.sheet.style.zoom !== String(this.zoom)) this.sheet.style.zoom = this.zoom;
    scroller.scrollLeft = (scroller.scrollWidth - scroller.clientWidth) / 2;
  }

  reveal(id) {
    const scroller = this.find(".scroller");
    const top = this.cards.find((card) => card.id === id).y * this.zoom;
    const above = top - ROW, below = top + 2 * ROW - scroller.clientHeight;
    scroller.scrollTop = Math.min(above, Math.max(below, scroller.scrollTop));
  }

  drawPalette(palette) {
    if (this.paletteText === (this.paletteText = JSON.stringify(palette))) return;
    this.blocks = palette.map(([name, title, family, colour, sentence]) => {
      const button = Object.assign(element("button", "", title), { title: sentence, draggable: true });
      button.dataset.block = name;
      button.style.setProperty("--colour", colour);
      button.onclick = () => this.send("add", name, null);
      button.ondragstart = (event) => this.drag(event, "add", name);
      return { name, title, family, sentence, button };
    });
    this.filter();
  }

  // Lists the blocks by family, or the matches of a search with the best one first.
  filter() {
    const wanted = plain(this.find("input").value);
    const list = this.find(".blocks");
    if (wanted) {
      const matches = this.blocks.filter((block) => rank(block, wanted) >= 0);
      matches.sort((a, b) => rank(a, wanted) - rank(b, wanted) || a.title.length - b.title.length);
      const heading = element("h4", "", matches.length ? "Best match first" : "No block matches");
      list.replaceChildren(heading, ...matches.map((block) => block.button));
    } else {
      list.replaceChildren(...this.blocks.flatMap(({ family, button }, index) =>
        (family === this.blocks[index - 1]?.family ? [button] : [element("h4", "", family), button])));
    }
  }

  drawCards() {
    const span = (card) => (card.of > 1 ? card.of * (NARROW + GAP) - GAP : WIDE);
    const width = Math.max(...this.cards.map(span)) + 2 * SIDE;
    const height = (Math.max(...this.cards.map((card) => card.row)) + 1) * ROW + TOP;
    Object.assign(this.sheet.style, { width: `${width}px`, height: `${height}px` });
    if (this.width !== (this.width = width)) this.shrinkToFit();
    const stale = new Map(this.nodes);
    let stage;
    for (const card of this.cards) {
      card.width = card.of > 1 ? NARROW : WIDE;
      card.x = (width - span(card)) / 2 + card.column * (NARROW + GAP);
      card.y = TOP + card.row * ROW;
      card.opens = card.column === 0 && card.stage !== stage && (stage = card.stage);
      const node = this.nodes.get(card.id) ?? this.makeCard(card.id);
      stale.delete(card.id);
      if (node.drawn !== (node.drawn = JSON.stringify(card))) this.fillCard(node, card);
    }
    for (const [id, node] of stale) { node.remove(); this.nodes.delete(id); }
  }

  makeCard(id) {
    const node = Object.assign(element("div", "card"), { role: "option", draggable: id !== "input" });
    node.dataset.id = id;
    node.onclick = (event) => this.click(id, event);
    node.ondblclick = () => this.send("open", id);
    node.onkeydown = (event) => this.key(id, event);
    node.ondragstart = (event) => this.drag(event, event.target === node ? "move" : "link", id);
    this.nodes.set(id, node);
    return this.sheet.appendChild(node);
  }

  fillCard(node, card) {
    node.style.cssText = `left:${card.x}px;top:${card.y}px;width:${card.width}px;--colour:${card.colour}`;
    node.classList.toggle("broken", Boolean(card.broken));
    const title = element("span", "title", card.title);
    const parts = [title, element("span", "shape", card.shape)];
    if (card.costs) {
      title.append(element("small", "", card.id));
      const share = element("div", "share");
      share.style.width = `${100 * (card.share ?? 0)}%`;
      const percent = element("span", "percent", card.share ? `${Math.round(100 * card.share)} %` : card.aside);
      percent.title = "Share of the MACs that a prediction takes";
      parts.push(element("span", "costs", card.costs), percent, share);
    }
    if (card.opens) parts.push(element("span", "stage-name", `Stage ${card.stage}`));
    parts.push(Object.assign(element("div", "port"), { draggable: true, title: "Drag to link" }));
    node.replaceChildren(...parts);
  }

  drawLinks(links) {
    const byId = new Map(this.cards.map((card) => [card.id, card]));
    const shapes = { direct: "", skip: "" };
    for (const [from, to] of links.map((ends) => ends.map((id) => byId.get(id)))) {
      if (to.row === from.row + 1) {
        const [x1, x2, y] = [from.x + from.width / 2, to.x + to.width / 2, from.y + HEIGHT];
        shapes.direct += `M${x1} ${y}C${x1} ${to.y} ${x2} ${y} ${x2} ${to.y}`;
      } else {
        const [x1, x2, y1, y2] = [from.x + from.width, to.x + to.width, from.y + HEIGHT / 2, to.y + HEIGHT / 2];
        const between = this.cards.filter((card) => card.row >= from.row && card.row <= to.row);
        const edge = Math.max(...between.map((card) => card.x + card.width));
        const bow = edge + Math.min(SIDE + 15, 25 + 14 * (to.row - from.row));
        shapes.skip += `M${x1} ${y1}C${bow} ${y1} ${bow} ${y2} ${x2 + 8} ${y2}m7 -6l-7 6l8 4`;
      }
    }
    this.find("svg").replaceChildren(...Object.entries(shapes).map(([kind, shape]) => {
      const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
      path.setAttribute("class", kind);
      path.setAttribute("d", shape);
      return path;
    }));
  }

  highlight(selection) {
    this.selection = selection;
    const entry = selection.at(-1) ?? "input";
    for (const [id, node] of this.nodes) {
      node.ariaSelected = selection.includes(id);
      node.tabIndex = id === entry ? 0 : -1;
    }
  }

  select(ids) {
    this.highlight(ids.filter((id) => id !== "input"));
    this.send("select", ...this.selection);
  }

  click(id, event) {
    if (this.linking) return this.link(id);
    if (!event.shiftKey || !this.nodes.has(this.anchor)) return this.select([(this.anchor = id)]);
    const ids = this.cards.map((card) => card.id);
    const ends = [ids.indexOf(this.anchor), ids.indexOf(id)];
    this.select(ids.slice(Math.min(...ends), Math.max(...ends) + 1));
  }

  // The first call starts a link from a card; the second ends it there, or drops it if given none.
  link(id) {
    const source = this.linking;
    this.linking = source ? null : id;
    this.nodes.get(source ?? id)?.classList.toggle("linking", !source);
    this.find(".hint").textContent = this.linking
      ? `Linking from ${id}: go to the other layer and press L or Enter. Escape cancels.` : HINT;
    if (source && id) this.send("link", source, id);
  }

  key(id, event) {
    const index = this.cards.findIndex((card) => card.id === id);
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const next = this.cards[index + step];
    if (event.ctrlKey || event.metaKey) return;
    if (next && event.altKey) {
      if (index && next.id !== "input") this.send("move", id, next.position + (step > 0));
    } else if (next) {
      this.nodes.get(next.id).focus();
      if (!event.shiftKey || !this.selection.includes(this.anchor)) this.anchor = id;
      if (!this.linking) this.click(next.id, event);
    } else if (event.key.toLowerCase() === "l" || (event.key === "Enter" && this.linking)) this.link(id);
    else if (event.key === "Escape") this.link(null);
    else if (event.key === "Enter") this.send("open", id);
    else if (["Delete", "Backspace"].includes(event.key) && index) {
      this.send("delete", ...(this.selection.includes(id) ? this.selection : [id]));
    } else return;
    event.preventDefault();
  }

  drag(event, kind, subject) {
    event.dataTransfer.setData("text/plain", subject);
    this.dragged = { kind, subject };
  }

  // The card nearest to the pointer, and which half of it.
  aim(event) {
    const box = this.sheet.getBoundingClientRect();
    const [x, y] = [(event.clientX - box.left) / this.zoom, (event.clientY - box.top) / this.zoom];
    const distance = (c) => 100 * Math.abs(c.y + HEIGHT / 2 - y) + Math.abs(c.x + c.width / 2 - x);
    const card = this.cards.reduce((best, each) => (distance(each) < distance(best) ? each : best));
    return { card, after: card.id === "input" || y > card.y + HEIGHT / 2 };
  }

  mark(aim) {
    this.marked?.classList.remove("before", "after", "linking");
    this.marked = aim && this.dragged ? this.nodes.get(aim.card.id) : null;
    this.marked?.classList.add(this.dragged.kind === "link" ? "linking" : aim.after ? "after" : "before");
  }

  drop({ card, after }) {
    if (!this.dragged) return;
    const { kind, subject } = this.dragged;
    this.mark(null);
    this.send(kind, subject, kind === "link" ? card.id : (card.position ?? -1) + after);
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector(".builder");
  holder.canvas ??= new Canvas(parentElement);
  holder.canvas.update(structuredClone(data), (...gesture) => setTriggerValue("gesture", gesture));
}
