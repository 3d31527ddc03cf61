// Shows a fact's page in a drawer. Without this script, the same links open it as a page.

import { fetchPage } from "./pages.js";

const drawer = document.querySelector("#drawer");
let current;

export async function showEvidence(href, loading = fetchPage(href)) {
  select(href);
  const evidence = (await loading)?.querySelector("#evidence");
  if (current !== href) return; // a later click has overtaken this one
  if (!evidence) return location.assign(href); // that page says what went wrong
  drawer.querySelector("form a").href = href;
  drawer.lastElementChild.replaceChildren(evidence);
  drawer.show();
  drawer.scrollTop = 0;
  drawer.querySelector("button").focus();
}

function links() {
  const all = [...document.querySelectorAll(".sentences")];
  return all.filter((link) => link.getAttribute("href") === current);
}

function select(href) {
  for (const link of links()) link.closest(".fact").classList.remove("current");
  current = href;
  for (const link of links()) link.closest(".fact").classList.add("current");
  document.dispatchEvent(new CustomEvent("factselected", { detail: href }));
}

document.addEventListener("click", (event) => {
  const link = event.target.closest(".fact")?.querySelector(".sentences");
  const forNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!link || forNewTab || event.target.closest("a:not(.sentences), button")) return;
  event.preventDefault();
  showEvidence(link.getAttribute("href"));
});

// A change of the address's fragment would count as a step in the graph's history.
drawer.addEventListener("click", (event) => {
  if (!event.target.matches("[href='#against']")) return;
  event.preventDefault();
  drawer.querySelector("#against").scrollIntoView({ block: "center" });
});

// A decision's form leads on to the fact's page, so the reader can stay where they are.
drawer.lastElementChild.addEventListener("submit", (event) => {
  event.preventDefault();
  const body = new URLSearchParams(new FormData(event.target, event.submitter));
  event.target.inert = true;
  showEvidence(current, fetchPage(event.target.getAttribute("action"), { method: "POST", body }));
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") drawer.close();
});

drawer.addEventListener("close", () => {
  links()[0]?.focus({ preventScroll: true });
  select(null);
});
