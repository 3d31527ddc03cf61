// Draws the facts that the entity page lists. The list is the same graph, for a keyboard.

import { showEvidence } from "./evidence.js";

const ROW = 38;
const container = document.querySelector("#graph");
const centre = document.querySelector("#centre");
const facts = [...document.querySelectorAll(".fact")];
const { fontFamily, color: ink } = getComputedStyle(document.body);
const variable = (element, name) => getComputedStyle(element).getPropertyValue(name).trim();

function node(element, position, classes) {
  const data = {
    id: `entity ${element.dataset.id}`,
    name: element.textContent,
    colour: variable(element, "--type"),
    href: element.href,
  };
  return { data, position, classes };
}

// Two arcs with a row for each fact: names run outwards, so that none can cover another.
function neighbours() {
  const byId = new Map();
  for (const fact of facts) {
    const link = fact.querySelector(".entity");
    byId.set(link.dataset.id, { link, rows: (byId.get(link.dataset.id)?.rows ?? 0) + 1 });
  }
  const [right, left] = [1, -1].map((sign) => ({ sign, rows: 0, members: [] }));
  for (const { link, rows } of byId.values()) {
    const side = right.rows < facts.length / 2 ? right : left;
    side.members.push({ link, row: side.rows + rows / 2 });
    side.rows += rows;
  }
  const spacing = Math.min(2 * ROW, Math.max(ROW, 420 / right.rows));
  const radius = Math.max(330, right.rows * spacing * 0.62);
  return [right, left].flatMap(({ sign, rows, members }) =>
    members.map(({ link, row }) => {
      const y = (row - rows / 2) * spacing;
      const x = sign * (110 + 0.55 * Math.sqrt(radius ** 2 - y ** 2));
      return node(link, { x, y }, sign > 0 ? "right" : "left");
    }),
  );
}

function edges() {
  const strongest = Math.max(4, ...facts.map((fact) => fact.dataset.support));
  return facts.map((fact, index) => {
    const link = fact.querySelector(".entity");
    const ends = [centre, link].map((element) => `entity ${element.dataset.id}`);
    const [source, target] = fact.dataset.side === "subject" ? ends : ends.reverse();
    const width = 1.3 + (3.7 * Math.log(fact.dataset.support)) / Math.log(strongest);
    const { predicate } = fact.dataset;
    const colour = variable(link, "--type");
    return { data: { id: `fact ${index}`, index, source, target, predicate, width, colour } };
  });
}

const style = Object.entries({
  node: {
    label: "data(name)",
    width: 16,
    height: 16,
    color: ink,
    "background-color": "data(colour)",
    "font-family": fontFamily,
    "font-size": 15,
    "text-valign": "center",
    "text-wrap": "ellipsis",
    "text-max-width": 150,
    "text-events": "yes",
  },
  ".right": { "text-halign": "right", "text-margin-x": 6 },
  ".left": { "text-halign": "left", "text-margin-x": -6 },
  ".centre": {
    width: 92,
    height: 92,
    color: "#fff",
    "font-weight": "bold",
    "font-size": 16,
    "line-height": 1.2,
    "text-wrap": "wrap",
    "text-overflow-wrap": "anywhere",
    "text-max-width": 72,
    "text-outline-color": "data(colour)",
    "text-outline-width": 2,
  },
  edge: {
    label: "data(predicate)",
    width: "data(width)",
    color: variable(container, "--muted"),
    "curve-style": "bezier",
    "control-point-step-size": 0.8 * ROW,
    "line-color": "data(colour)",
    "line-opacity": 0.55,
    "target-arrow-shape": "triangle",
    "target-arrow-color": "data(colour)",
    "arrow-scale": 0.8,
    "font-family": fontFamily,
    "font-size": 12,
    "text-rotation": "autorotate",
    // Outwards from the middle of the line, to where the fan has more room.
    "text-margin-x": (edge) => 0.16 * (edge.source().position("x") + edge.target().position("x")),
    "text-margin-y": (edge) => 0.16 * (edge.source().position("y") + edge.target().position("y")),
    "text-background-color": "#fff",
    "text-background-opacity": 1,
    "text-background-padding": 1,
    "text-events": "yes",
  },
  "edge.pointed, edge.current": { color: ink, "line-opacity": 1, "font-weight": "bold", "z-index": 1 },
}).map(([selector, style]) => ({ selector, style }));

const graph = cytoscape({
  container,
  style,
  elements: [node(centre, { x: 0, y: 0 }, "centre"), ...neighbours(), ...edges()],
  layout: { name: "preset", padding: 16 },
  maxZoom: 1.15,
  pixelRatio: Math.max(2, devicePixelRatio), // slanted characters blur at 1
  // All of it is in view, so the wheel and a finger are left to scroll the page.
  userZoomingEnabled: false,
  userPanningEnabled: false,
  boxSelectionEnabled: false,
  autounselectify: true,
});

graph.on("resize", () => graph.fit(16));
graph.on("tap", "node[href]", ({ target }) => location.assign(target.data("href")));
graph.on("tap", "edge", ({ target }) => showEvidence(facts[target.data("index")]));
graph.on("mouseover mouseout", "node[href], edge", ({ type, target }) => {
  const over = type === "mouseover";
  target.toggleClass("pointed", over);
  container.classList.toggle("pointing", over);
  container.title = over ? (target.data("name") ?? "") : "";
});
document.addEventListener("factselected", ({ detail: fact }) => {
  graph.edges().removeClass("current");
  graph.getElementById(`fact ${facts.indexOf(fact)}`).addClass("current");
});
