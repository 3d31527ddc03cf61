// The Cypher console: its history, the place of an error, and the schema's names at a click.

const KEPT = 20;
const form = document.querySelector("#console");
const editor = form.elements.query;
const list = document.querySelector("#history");

// For this tab only: a query may name a patient, and a ward's computer is shared.
let history = JSON.parse(sessionStorage.getItem("cypher") ?? "[]");
if (form.dataset.ran) {
  const entry = { query: editor.value, parameters: form.elements.parameters.value };
  history = [entry, ...history.filter((old) => JSON.stringify(old) !== JSON.stringify(entry))];
  sessionStorage.setItem("cypher", JSON.stringify(history.slice(0, KEPT)));
}
for (const entry of history) {
  const href = `?${new URLSearchParams(entry)}`;
  const link = Object.assign(document.createElement("a"), { href, textContent: entry.query });
  list.appendChild(document.createElement("li")).append(link);
}
list.closest("details").hidden = !history.length;

if (form.dataset.errorAt) {
  const at = [...editor.value].slice(0, Number(form.dataset.errorAt)).join("").length;
  editor.focus();
  editor.setSelectionRange(at, at);
}

for (const button of document.querySelectorAll("[data-inserts]")) {
  button.addEventListener("click", () => {
    editor.setRangeText(button.dataset.inserts, editor.selectionStart, editor.selectionEnd, "end");
    editor.focus();
  });
}
