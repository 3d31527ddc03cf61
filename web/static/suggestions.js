// Names to choose from while typing, as an ARIA combobox.
// `data-suggests="open"` goes to the chosen entity; "fill" puts its name in the box.

for (const [number, input] of document.querySelectorAll("[data-suggests]").entries()) {
  const list = Object.assign(document.createElement("ul"), {
    id: `suggestions-${number}`,
    className: "suggestions",
    role: "listbox",
    hidden: true,
  });
  input.after(list);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: false });
  input.setAttribute("aria-controls", list.id);
  let latest, active;

  function show(options) {
    list.replaceChildren(...options);
    for (const [index, option] of options.entries()) option.id = `${list.id}-${index}`;
    list.hidden = !options.length;
    input.ariaExpanded = !list.hidden;
    activate(null);
  }

  function close() {
    latest = null;
    show([]);
  }

  function activate(option) {
    active = option;
    for (const each of list.children) each.ariaSelected = each === active;
    input.setAttribute("aria-activedescendant", active?.id ?? "");
  }

  function choose({ dataset }) {
    if (input.dataset.suggests === "open") return location.assign(dataset.href);
    input.value = dataset.name;
    close();
    input.form.requestSubmit();
  }

  input.addEventListener("input", async () => {
    const q = (latest = input.value.trim());
    if (!q) return close();
    const response = await fetch(`/suggestions?${new URLSearchParams({ q })}`).catch(() => null);
    const html = response?.ok ? await response.text() : "";
    if (latest === q) show([...new DOMParser().parseFromString(html, "text/html").body.children]);
  });

  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    if (event.key === "ArrowDown") activate(active ? active.nextElementSibling : list.firstChild);
    else if (event.key === "ArrowUp") activate(active ? active.previousElementSibling : list.lastChild);
    else if (event.key === "Enter" && active) choose(active);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });

  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
  list.addEventListener("click", (event) => {
    event.preventDefault();
    const option = event.target.closest("[role=option]");
    if (option) choose(option);
  });
}
