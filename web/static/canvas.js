// Draws what web/drawing.py describes. The colours are those of the legend.

import { showEvidence } from "./evidence.js";
import * as layouts from "./layouts.js";
import { savePicture } from "./picture.js";

const READABLE = 0.6; // the least zoom at which names can be read
const MARGIN = 24;
const NAME_WIDTH = 170;
const container = document.querySelector("#graph");
const { fontFamily, color: ink } = getComputedStyle(document.body);
const variable = (element, name) => getComputedStyle(element).getPropertyValue(name).trim();
const ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font: `15px ${fontFamily}` });

function shortened(name) {
  const characters = [...name].slice(0, 60);
  while (ruler.measureText(characters.join("")).width > NAME_WIDTH) characters.splice(-2, 2, "…");
  return characters.join("");
}

// Outwards from the middle of the line, to where a fan has more room.
function shift(edge, axis) {
  const outwards = edge.target().position(axis) - edge.source().position(axis);
  return 0.17 * edge.data("outwards") * outwards;
}

const style = Object.entries({
  node: {
    label: "data(label)",
    width: 16,
    height: 16,
    color: ink,
    "background-color": "data(colour)",
    "font-family": fontFamily,
    "font-size": 15,
    "text-valign": "bottom",
    "text-margin-y": 4,
    "text-events": "yes",
  },
  ".right, .left, .pill": { "text-valign": "center", "text-margin-y": 0 },
  ".right": { "text-halign": "right", "text-margin-x": 6 },
  ".left": { "text-halign": "left", "text-margin-x": -6 },
  ".pill": {
    shape: "round-rectangle",
    width: "data(width)",
    height: 34,
    "corner-radius": 17,
    "background-blacken": -0.85,
    "border-width": 2,
    "border-color": "data(colour)",
  },
  ".end": { height: 44, "corner-radius": 22, "border-width": 3, "font-size": 18, "font-weight": "bold" },
  "node.pointed": { "font-weight": "bold" },
  edge: {
    label: "data(label)",
    width: "data(width)",
    color: variable(container, "--muted"),
    "curve-style": "bezier",
    "control-point-step-size": 34,
    "line-color": "data(colour)",
    "line-opacity": 0.5,
    "target-arrow-shape": "triangle",
    "target-arrow-color": "data(colour)",
    "arrow-scale": 0.8,
    "font-family": fontFamily,
    "font-size": 12,
    "text-rotation": "autorotate",
    "text-margin-x": (edge) => shift(edge, "x"),
    "text-margin-y": (edge) => shift(edge, "y"),
    "text-background-color": "#fff",
    "text-background-opacity": 1,
    "text-background-padding": 1,
    "text-events": "yes",
  },
  ".across, .crowded": { label: "" },
  ".across": { "line-opacity": 0.2 },
  "edge.pointed, edge.current": {
    label: "data(label)",
    color: ink,
    "line-opacity": 1,
    "font-weight": "bold",
    "z-index": 1,
  },
}).map(([selector, style]) => ({ selector, style }));

export const graph = cytoscape({
  container,
  style,
  minZoom: 0.1,
  maxZoom: 3,
  pixelRatio: Math.max(2, devicePixelRatio), // slanted characters blur at 1
  boxSelectionEnabled: false,
  autounselectify: true,
});

function legend() {
  return [...document.querySelectorAll("#legend [data-type]")].map((item) => ({
    type: item.dataset.type,
    label: item.textContent.trim(),
    colour: variable(item, "--type"),
  }));
}

/** `focus` is the id of a node to keep readable, should the whole be too large for that. */
export function draw(focus) {
  const { layout, nodes, edges } = JSON.parse(document.querySelector("#legend").dataset.drawing);
  const colours = new Map(legend().map(({ type, colour }) => [type, colour]));
  const byId = new Map(nodes.map((node) => [node.id, node]));
  for (const node of nodes) {
    node.label = shortened(node.name) + (node.more ? ` +${node.more}` : "");
    node.width = ruler.measureText(node.label).width * (node.end ? 1.25 : 1) + 34;
    node.colour = colours.get(node.type);
  }
  const places = layouts[layout]?.(nodes, edges);
  const strongest = Math.max(4, ...edges.map((edge) => edge.support));
  graph.elements().remove();
  graph.add(
    nodes.map((node) => {
      const { side = "", ...position } = places?.get(node.id) ?? { x: 0, y: 0 };
      return { data: node, position, classes: node.end ? "pill end" : node.open ? "pill" : side };
    }),
  );
  graph.add(
    edges.map((edge) => {
      const [source, target] = [byId.get(edge.source), byId.get(edge.target)];
      const outwards = (target.from === source.id) - (source.from === target.id);
      const width = 1.3 + (4.7 * Math.log(edge.support)) / Math.log(strongest);
      const { colour } = outwards < 0 ? source : target;
      const crowded = !places && edges.length > 25 ? "crowded" : "";
      const classes = layout === "tree" && !outwards ? "across" : crowded;
      return { data: { ...edge, outwards, width, colour }, classes };
    }),
  );
  if (!places) layouts.settle(graph);
  fit();
  if (focus && graph.zoom() < READABLE) {
    graph.zoom(READABLE);
    graph.center(graph.getElementById(focus));
  }
}

function fit() {
  graph.fit(MARGIN);
  if (graph.zoom() > 1.1) graph.zoom(1.1).center();
}

function zoom(factor) {
  const renderedPosition = { x: graph.width() / 2, y: graph.height() / 2 };
  graph.zoom({ level: graph.zoom() * factor, renderedPosition });
}

const tools = {
  in: () => zoom(1.3),
  out: () => zoom(1 / 1.3),
  fit,
  png: () => savePicture(graph, legend(), "png"),
  svg: () => savePicture(graph, legend(), "svg"),
};
for (const button of document.querySelectorAll("[data-tool]")) {
  button.addEventListener("click", tools[button.dataset.tool]);
}

container.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
  if (!step) return;
  event.preventDefault();
  graph.panBy({ x: 60 * step[0], y: 60 * step[1] });
});

addEventListener("resize", () => graph.resize() && fit());
graph.on("tap", "edge[?href]", ({ target }) => showEvidence(target.data("href")));
graph.on("mouseover mouseout", "node, edge", ({ type, target }) => {
  const over = type === "mouseover";
  target.union(target.connectedEdges()).toggleClass("pointed", over);
  container.classList.toggle("pointing", over && Boolean(target.data("href")));
  container.title = over ? (target.data("name") ?? "") : "";
});
document.addEventListener("factselected", ({ detail: href }) => {
  for (const edge of graph.edges()) edge.toggleClass("current", edge.data("href") === href);
});
