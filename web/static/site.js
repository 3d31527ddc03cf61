// What every page has.

import "./evidence.js";
import "./keys.js";
import "./progress.js";
import "./suggestions.js";

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// In a document: the chosen statement, in the list and in the text.
const listed = document.querySelector(".stated.scrolls [aria-current]");
listed?.closest("ol").scrollTo(0, listed.offsetTop - 100);
document.querySelector("#here")?.scrollIntoView({ block: "center" });
