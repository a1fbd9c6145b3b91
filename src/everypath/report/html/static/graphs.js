// The flow graphs, drawn where Graphviz put things.

import { byId, drawn, element, fill, hue } from "./dom.js";
import { revealNode } from "./lighting.js";
import { outline } from "./steps.js";

const MARGIN = 8;
const SCROLLBAR = 12;
const LINE_HEIGHT = 14;
const ZOOM = { least: 0.3, legible: 0.8, most: 2, step: 1.2 };

export class Graphs {
  #host = byId("graphs");
  #nodes = new Map();
  #edges = new Map();
  #pictures = [];
  #zoom = 1;
  #pick;

  constructor(pick) {
    this.#pick = pick;
    byId("zoom-in").onclick = () => this.#scale(this.#zoom * ZOOM.step);
    byId("zoom-out").onclick = () => this.#scale(this.#zoom / ZOOM.step);
    byId("zoom-fit").onclick = () => this.#scale(this.#fitting);
  }

  show({ processes }) {
    this.#nodes.clear();
    this.#edges.clear();
    this.#pictures = [];
    const figure = (process, column) =>
      element(
        `figure.${hue(column)}`,
        {},
        element("figcaption", {}, process.name),
        process.drawing ? this.#picture(process) : element("p.empty", {}, process.problem),
      );
    fill(this.#host, processes.map(figure));
    this.#scale(Math.max(this.#fitting, ZOOM.legible));
    this.#host.querySelector(".node")?.scrollIntoView({ block: "nearest", inline: "center" });
  }

  /** `steps` were taken, `open` may be picked, and `next` of those are pointed out. */
  mark({ steps, open = [], next = [], impossible }) {
    const latest = new Map();
    const travelled = new Set();
    for (const key of steps) {
      const process = key.split(":")[0];
      travelled.add(`${latest.get(process)} ${key}`);
      latest.set(process, key);
    }
    const classes = { taken: steps, latest: latest.values(), open, next, impossible: [impossible] };
    for (const [name, keys] of Object.entries(classes)) {
      const some = new Set(keys);
      for (const [key, node] of this.#nodes) node.classList.toggle(name, some.has(key));
    }
    for (const [edge, ends] of this.#edges) edge.classList.toggle("taken", travelled.has(ends));
  }

  #picture({ name, nodes, drawing }) {
    const [width, height] = drawing.size.map((side) => side + 2 * MARGIN);
    const shapes = drawing.nodes.map((laid, n) => this.#node(`${name}:${n}`, nodes[n], laid));
    const downwards = shapes
      .map((shape, n) => [shape, drawing.nodes[n].at])
      .sort(([, a], [, b]) => a[1] - b[1] || a[0] - b[0])
      .map(([shape]) => shape);
    downwards[0].tabIndex = 0;
    const picture = drawn(
      "svg",
      {
        viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}`,
        role: "group",
        "aria-label": name,
        onkeydown: (event) => this.#key(event, downwards),
      },
      drawing.edges.map((edge) => this.#edge(name, edge)),
      shapes,
    );
    this.#pictures.push({ picture, width, height });
    return picture;
  }

  #node(key, { shape, kind, text }, { at, size, rows }) {
    const attributes = { "data-key": key, role: "button", tabindex: -1 };
    const [number, ...words] = rows[0].split(" ");
    const first = [drawn("tspan.number", {}, number), ` ${words.join(" ")}`];
    const node = drawn(
      `g.node.${shape}.${kind}`,
      { ...attributes, transform: `translate(${at})`, onclick: () => this.#pick(key) },
      drawn("title", {}, `${key}  ${text}`),
      drawn("path", { d: outline(shape, ...size) }),
      textRows([first, ...rows.slice(1)]),
    );
    this.#nodes.set(key, node);
    return node;
  }

  #edge(process, { from, to, curve, tip, rows, at, connector }) {
    const [x, y] = curve.at(-1);
    const [dx, dy] = [(tip[0] - x) * 0.45, (tip[1] - y) * 0.45];
    const edge = drawn(
      "g.edge",
      {},
      drawn("path.curve", { d: `M${curve[0]}C${curve.slice(1).join(" ")}` }),
      drawn("path.tip", { d: `M${tip}L${x - dy} ${y + dx}L${x + dy} ${y - dx}Z` }),
      at && drawn("g", { transform: `translate(${at})` }, textRows(rows)),
      connector && connectorTo(`${process}:${to}`, connector),
    );
    this.#edges.set(edge, `${process}:${from} ${process}:${to}`);
    return edge;
  }

  #key(event, nodes) {
    const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
    if (event.altKey) return;
    if (step) {
      const next = nodes[nodes.indexOf(event.target) + step] ?? event.target;
      event.target.tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
    } else if (event.key === "Enter" || event.key === " ") this.#pick(event.target.dataset.key);
    else return;
    event.preventDefault();
  }

  get #fitting() {
    const room = this.#host.clientWidth - MARGIN * (this.#pictures.length + 1) - SCROLLBAR;
    const needed = this.#pictures.reduce((sum, { width }) => sum + width, 0);
    return Math.min(room / needed, 1);
  }

  #scale(zoom) {
    this.#zoom = Math.max(ZOOM.least, Math.min(zoom, ZOOM.most));
    for (const { picture, width, height } of this.#pictures) {
      picture.setAttribute("width", width * this.#zoom);
      picture.setAttribute("height", height * this.#zoom);
    }
  }
}

/** Stands for the far end of an edge that is too long to draw. */
function connectorTo(key, at) {
  const attributes = {
    "data-key": key,
    transform: `translate(${at})`,
    onclick: () => revealNode(key),
  };
  return drawn("g.connector", attributes, textRows([`to ${key.split(":")[1]}`]));
}

function textRows(rows) {
  const top = ((1 - rows.length) * LINE_HEIGHT) / 2 + 4;
  return rows.map((row, index) => drawn("text", { y: top + index * LINE_HEIGHT }, row));
}
