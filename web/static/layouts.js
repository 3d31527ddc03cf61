// Where the nodes go. In a tree and on paths each has a row, so that no name covers another.

const ROW = 34;

/** Two fans around the first node. An opened node's neighbours fan out further, in its own rows. */
export function tree([root, ...others]) {
  const childrenOf = (parent) => others.filter((node) => node.from === parent.id);
  const total = (nodes) => nodes.reduce((sum, node) => sum + rows(node), 0);
  const rows = (node) => Math.max(node.open ? 1.5 : 1, total(childrenOf(node)));
  const places = new Map([[root.id, { x: 0, y: 0 }]]);

  function fan(parent, members, sign, spacing, reach) {
    const height = total(members) * spacing;
    const radius = Math.max(300, 0.62 * height);
    const origin = places.get(parent.id);
    let top = -height / 2;
    for (const node of members) {
      const y = top + (rows(node) * spacing) / 2;
      const x = parent.width / 2 + reach + 130 * Math.sqrt(1 - (y / radius) ** 2);
      const inset = node.open ? node.width / 2 : 0;
      const side = sign > 0 ? "right" : "left";
      places.set(node.id, { x: origin.x + sign * (x + inset), y: origin.y + y, side });
      fan(node, childrenOf(node), sign, spacing, 10);
      top += rows(node) * spacing;
    }
  }

  const [first, right, left] = [childrenOf(root), [], []];
  for (const node of first) (total(right) + rows(node) / 2 <= total(first) / 2 ? right : left).push(node);
  const spacing = Math.min(2 * ROW, Math.max(ROW, 960 / total(first)));
  const reach = innerWidth < 1000 || others.some((node) => node.open) ? 60 : 120;
  fan(root, right, 1, spacing, reach);
  fan(root, left, -1, spacing, reach);
  return places;
}

/** From left to right, a column for each step of the paths. */
export function columns(nodes, edges) {
  const stepOf = (id) => nodes.find((node) => node.id === id).step;
  const steps = [...new Set(nodes.map((node) => node.step))].sort((a, b) => a - b);
  const places = new Map();
  let left = 0;
  for (const step of steps) {
    const members = nodes.filter((node) => node.step === step);
    const width = Math.max(...members.map((node) => node.width));
    // A shorter path passes this column by, so the middle row is left to it.
    const passed = edges.some(({ source, target }) => (stepOf(source) - step) * (stepOf(target) - step) < 0);
    const spacing = Math.min(4, Math.max(1.8, 13 / members.length)) * ROW;
    for (const [row, { id }] of members.entries()) {
      const offset = passed ? (row % 2 ? 1 : -1) * Math.ceil((row + 1) / 2) : row - (members.length - 1) / 2;
      places.set(id, { x: left + width / 2, y: offset * spacing });
    }
    left += width + (steps.length > 3 ? 150 : 240);
  }
  return places;
}

/** Any other graph finds its shape by forces, from a start that is the same each time. */
export function settle(graph) {
  graph.layout({ name: "circle", fit: false }).run();
  // Several lines between two nodes would pull them onto each other.
  const single = graph.edges().filter((edge) => edge.parallelEdges()[0].same(edge));
  const forces = { name: "cose", animate: false, idealEdgeLength: 40, nodeRepulsion: 30_000 };
  graph.nodes().union(single).layout(forces).run();
  // Names are wider than high, and so is the canvas.
  const { w, h } = graph.nodes().boundingBox({ includeLabels: false });
  const scale = Math.max(1, 480 / Math.max(w, h, 200)); // a small graph has room for its labels
  graph.nodes().positions((node) => {
    const { x, y } = node.position();
    const [along, across] = h > w ? [y, x] : [x, y];
    return { x: 1.45 * scale * along, y: scale * across };
  });
}
