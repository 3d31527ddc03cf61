// The canvas as it stands, with its legend, as a file. The PNG is the SVG, painted.

const MOST_PIXELS = 4096; // a side; a tablet paints no larger canvas

function element(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

function text(content, attributes) {
  const legal = content.replace(/[\0-\x1f\ufffe\uffff]/g, " "); // XML has no way to write these
  return element("text", { "dominant-baseline": "central", ...attributes }, legal);
}

function label(owner, { x, y }, attributes) {
  return text(owner.style("label"), {
    x: x + owner.numericStyle("text-margin-x"),
    y: y + owner.numericStyle("text-margin-y"),
    fill: owner.style("color"),
    "font-size": owner.numericStyle("font-size"),
    "font-weight": owner.style("font-weight"),
    "text-anchor": "middle",
    ...attributes,
  });
}

function line(edge) {
  const [from, to] = [edge.sourceEndpoint(), edge.targetEndpoint()];
  const via = edge.controlPoints()?.[0] ?? from;
  const degrees = (Math.atan2(to.y - via.y, to.x - via.x) * 180) / Math.PI;
  const { colour, width } = edge.data();
  const d = `M${from.x} ${from.y}Q${via.x} ${via.y} ${to.x} ${to.y}`;
  const size = 4 + width;
  return element(
    "g",
    { opacity: edge.style("line-opacity") },
    element("path", { d, fill: "none", stroke: colour, "stroke-width": width }),
    element("path", {
      d: `M2 0L${-1.6 * size} ${0.7 * size}V${-0.7 * size}Z`,
      fill: colour,
      transform: `translate(${to.x} ${to.y}) rotate(${degrees})`,
    }),
  );
}

function predicate(edge) {
  const [from, to] = [edge.sourceEndpoint(), edge.targetEndpoint()];
  const degrees = (Math.atan((to.y - from.y) / (to.x - from.x)) * 180) / Math.PI || 0;
  const made = label(edge, edge.midpoint(), { stroke: "#fff", "stroke-width": 5, "paint-order": "stroke" });
  made.setAttribute("transform", `rotate(${degrees} ${made.getAttribute("x")} ${made.getAttribute("y")})`);
  return made;
}

function entity(node) {
  const [{ x, y }, width, height, fill] = [node.position(), node.width(), node.height(), node.data("colour")];
  const box = { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2, fill };
  const pill = node.hasClass("pill") && { "fill-opacity": 0.15, stroke: fill, "stroke-width": 2 };
  const side = { left: -1, center: 0, right: 1 }[node.style("text-halign")];
  const place = { x: x + (side * width) / 2, y: y + (node.style("text-valign") === "bottom" ? height : 0) };
  return element(
    "g",
    {},
    element("rect", { ...box, fill: "#fff" }),
    element("rect", { ...box, ...pill }),
    label(node, place, { "text-anchor": ["end", "middle", "start"][side + 1] }),
  );
}

function svg(graph, legend) {
  const { x1, y1, w, h } = graph.elements().boundingBox();
  const [x, y, width, height] = [x1 - 190, y1 - 24, w + 214, Math.max(h, 24 * legend.length) + 48];
  const keys = legend.flatMap(({ label, colour }, row) => [
    element("circle", { cx: x + 28, cy: y + 32 + 24 * row, r: 5, fill: colour }),
    text(label, { x: x + 40, y: y + 32 + 24 * row, "font-size": 13 }),
  ]);
  const font = getComputedStyle(document.body).fontFamily;
  return element(
    "svg",
    { viewBox: `${x} ${y} ${width} ${height}`, width, height, "font-family": font },
    element("rect", { x, y, width, height, fill: "#fff" }),
    ...keys,
    ...graph.edges().map(line),
    ...graph.edges().map(predicate),
    ...graph.nodes().map(entity),
  );
}

async function painted(blob) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
  await image.decode();
  const scale = Math.min(2, MOST_PIXELS / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export async function savePicture(graph, legend, format) {
  const markup = new XMLSerializer().serializeToString(svg(graph, legend));
  const blob = new Blob([markup], { type: "image/svg+xml" });
  const href = URL.createObjectURL(format === "png" ? await painted(blob) : blob);
  Object.assign(document.createElement("a"), { href, download: `graph.${format}` }).click();
}
