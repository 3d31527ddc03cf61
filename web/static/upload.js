// Sends dropped or chosen files, a few at a time, so that reading starts before the last has arrived.

import { follow } from "./progress.js";

const BATCH_FILES = 100;
const BATCH_BYTES = 16 << 20;
const form = document.querySelector("#upload");
const sending = form.querySelector(".sending");
const refusals = form.querySelector(".refusals");
let queue = Promise.resolve();

async function* walk(entry) {
  if (entry.isFile) {
    const name = entry.fullPath.slice(1);
    const file = await new Promise((found) => entry.file(found, () => found(null)));
    if (file) yield { file, name };
    else refuse(name, form.dataset.unsent);
    return;
  }
  const reader = entry.createReader();
  const read = () => new Promise((found, failed) => reader.readEntries(found, failed));
  for (let some; (some = await read()).length; ) for (const child of some) yield* walk(child);
}

function* batches(files) {
  let [batch, bytes] = [[], 0];
  for (const each of files) {
    if (batch.length === BATCH_FILES || (batch.length && bytes + each.file.size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(each);
    bytes += each.file.size;
  }
  if (batch.length) yield batch;
}

function refuse(name, cause) {
  const item = document.createElement("li");
  item.append(Object.assign(document.createElement("strong"), { textContent: name }), " ", cause);
  refusals.append(item);
}

async function send(files, options) {
  const fits = ({ file }) => file.size <= Number(form.dataset.mostBytes);
  for (const each of files) if (!fits(each)) refuse(each.name, form.dataset.tooLarge);
  let sent = 0;
  sending.hidden = false;
  for (const batch of batches(files.filter(fits))) {
    sending.querySelector("output").value = `${sent} / ${files.length}`;
    const body = new FormData();
    for (const [name, value] of options) body.append(name, value);
    for (const { file, name } of batch) body.append("files", file, name);
    const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
    if (!response?.ok) {
      const cause = (await response?.json().catch(() => null))?.message ?? form.dataset.unsent;
      for (const { name } of batch) refuse(name, cause);
    }
    sent += batch.length;
    follow();
  }
  sending.hidden = true;
}

// The options are those at the drop: the user may set others for the next files while these wait.
function enqueue(files, options = new FormData(form)) {
  queue = queue.then(() => send(files, options));
}

for (const input of form.querySelectorAll("[type=file]")) {
  input.addEventListener("change", () => {
    refusals.replaceChildren();
    enqueue([...input.files].map((file) => ({ file, name: file.webkitRelativePath || file.name })));
    input.value = "";
  });
}

// Anywhere on the page: a near miss would make the browser leave it and show the file.
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  form.classList.add("over");
});
document.addEventListener("dragleave", () => form.classList.remove("over"));
document.addEventListener("drop", async (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  form.classList.remove("over");
  refusals.replaceChildren();
  // The items are gone after the first await.
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const dropped = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const [files, options] = [[], new FormData(form)];
  for (const [entry, file] of dropped) {
    if (entry) for await (const each of walk(entry)) files.push(each);
    else files.push({ file, name: file.name });
  }
  enqueue(files, options);
});

form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("beforeunload", (event) => sending.hidden || event.preventDefault());
