// Follows a running ingest, and fills the page in when it ends.

const banner = document.querySelector("#ingest");
const [bar, count, reload] = ["progress", "output", "a"].map((tag) => banner.querySelector(tag));

let typing = false;
document.addEventListener("input", () => (typing = true));

async function poll() {
  const response = await fetch(banner.dataset.source).catch(() => null);
  const progress = response?.ok && (await response.json()).progress;
  if (progress?.running) {
    if (progress.files) count.value = `${progress.files_done} / ${progress.files}`;
    if (progress.files_done) Object.assign(bar, { max: progress.files, value: progress.files_done });
    setTimeout(poll, 1000);
  } else if (progress && !typing && !document.querySelector("dialog[open]")) {
    location.reload();
  } else {
    for (const part of banner.children) part.hidden = part !== reload;
  }
}

poll();
