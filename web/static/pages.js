// The server renders everything; scripts take parts of its pages.

/** Null if the server does not answer. */
export async function fetchPage(url, options) {
  const html = await fetch(url, options).then((response) => response.text(), () => null);
  return html && new DOMParser().parseFromString(html, "text/html");
}

/** Keeps the focus on the element that has the same id in the new part. */
export function replacePart(selector, page) {
  const [old, fresh] = [document, page].map((each) => each.querySelector(selector));
  const { id } = document.activeElement;
  const { scrollTop } = old;
  old.replaceWith(fresh);
  fresh.scrollTop = scrollTop;
  if (id) document.getElementById(id)?.focus({ preventScroll: true });
}
