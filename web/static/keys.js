// A key works the control that names it in `aria-keyshortcuts`.

let leaving = false; // or a second key would judge the same fact again
addEventListener("pageshow", () => (leaving = false));

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, textarea, select");
  const control = event.ctrlKey || event.metaKey;
  if (event.repeat || event.altKey || event.isComposing || (typing && !control)) return;
  // A Chinese input method hides the letter, but not which key it was.
  const key = event.key === "Process" ? event.code.replace("Key", "") : (event.key ?? "");
  const name = `${control ? "Control+" : ""}${key}`;
  const target = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(name)}" i]`);
  if (!target || leaving) return;
  event.preventDefault();
  if (target.matches("input")) return target.select(), target.focus();
  leaving = target.form?.method === "post";
  target.click();
});
