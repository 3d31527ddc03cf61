// Follows a running ingest. When it ends, a page's `data-live` parts are filled in.

import { fetchPage, replacePart } from "./pages.js";

let timer;

export async function follow() {
  clearTimeout(timer);
  const page = await fetchPage("/progress");
  const banner = page?.querySelector("#progress");
  if (banner && !banner.dataset.running) {
    const parts = document.querySelectorAll("[data-live]");
    const fresh = parts.length && (await fetchPage(location.href));
    for (const { id } of parts) if (fresh?.getElementById(id)) replacePart(`#${id}`, fresh);
  } else {
    clearTimeout(timer);
    timer = setTimeout(follow, banner ? 700 : 5000);
  }
  // In place, for a screen reader announces the changes of a region that stays.
  if (banner) document.querySelector("#progress").replaceChildren(...banner.childNodes);
}

if (document.querySelector("#progress[data-running]")) follow();
