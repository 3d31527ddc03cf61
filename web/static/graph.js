// Expands and collapses in place. Each state is a page, whose list is the same graph for a keyboard.

import { draw, graph } from "./canvas.js";
import { fetchPage, replacePart } from "./pages.js";

let latest;

async function go(href, focus) {
  latest = href;
  const page = await fetchPage(href);
  if (latest !== href) return;
  if (!page?.querySelector("#legend")) return location.assign(href);
  if (href !== location.href) history.pushState(null, "", href);
  for (const { id } of document.querySelectorAll("[data-follows]")) replacePart(`#${id}`, page);
  draw(focus);
}

graph.on("tap", "node[?href]", ({ target }) => {
  const href = target.data("href");
  if (href.startsWith("?")) go(href, target.id());
  else location.assign(href);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-node]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href, link.dataset.node);
});

addEventListener("popstate", () => go(location.href));
draw();
