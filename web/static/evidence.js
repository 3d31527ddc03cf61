// Shows a fact's page in a drawer. Without this script, the same links open it as a page.

const drawer = document.querySelector("#drawer");
let current;

export async function showEvidence(fact) {
  const { href } = fact.querySelector(".sentences");
  select(fact);
  const html = await fetch(href).then((response) => response.text(), () => "");
  if (current !== fact) return; // a later click has overtaken this one
  const evidence = new DOMParser().parseFromString(html, "text/html").querySelector("#evidence");
  if (!evidence) return location.assign(href); // that page says what went wrong
  drawer.querySelector("form a").href = href;
  drawer.lastElementChild.replaceChildren(evidence);
  drawer.show();
  drawer.scrollTop = 0;
  drawer.querySelector("button").focus();
}

function select(fact) {
  current?.classList.remove("current");
  current = fact;
  current?.classList.add("current");
  document.dispatchEvent(new CustomEvent("factselected", { detail: fact }));
}

document.addEventListener("click", (event) => {
  const fact = event.target.closest(".fact");
  const forNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!fact || forNewTab || event.target.closest(".entity")) return;
  event.preventDefault();
  showEvidence(fact);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") drawer.close();
});

drawer.addEventListener("close", () => {
  current?.querySelector(".sentences").focus({ preventScroll: true });
  select(null);
});
