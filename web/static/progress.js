// Follows a running ingest, and fills in a page's `data-live` parts when it ends.
// Until then only those change that nobody reads line by line, or that are still empty.

import { fetchPage, replacePart } from "./pages.js";

const MEANWHILE = '[data-live="meanwhile"]:not(:hover, :focus-within), [data-live]:has(> .empty)';
const POLL_MS = 700;
const POLLS_A_FILL = 5;
let timer;
let polls = 0;

async function fill(selector) {
  const fresh = document.querySelector(selector) && (await fetchPage(location.href));
  for (const { id } of document.querySelectorAll(selector)) {
    if (fresh?.getElementById(id)) replacePart(`#${id}`, fresh);
  }
}

export async function follow() {
  clearTimeout(timer);
  const page = await fetchPage("/progress");
  const banner = page?.querySelector("#progress");
  if (banner && !banner.dataset.running) {
    await fill("[data-live]");
  } else {
    if (banner && ++polls % POLLS_A_FILL === 0) await fill(MEANWHILE);
    clearTimeout(timer);
    timer = setTimeout(follow, banner ? POLL_MS : 5000);
  }
  // In place, for a screen reader announces the changes of a region that stays.
  const region = document.querySelector("#progress");
  if (banner && banner.innerHTML !== region.innerHTML) region.replaceChildren(...banner.childNodes);
}

if (document.querySelector("#progress[data-running]")) follow();
