/** On every page: asking before a form with `data-confirm` is sent, ignoring the second half of a
 *  double click on its button, and the buttons that copy a link. */

// After this long, sending again is meant. The server still acts on the form only once.
const PAUSE_MS = 5000;

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();

addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !(form instanceof HTMLFormElement) || form.getAttribute("method") !== "post") return;
  if (sending.has(form) || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  sending.add(form);
  setTimeout(() => sending.delete(form), PAUSE_MS);
});

addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("[data-copied]");
  if (!(button instanceof HTMLElement)) return;
  button.parentElement?.querySelector("input")?.select();
  // A classroom's site is often on plain HTTP, where navigator.clipboard does not exist.
  if (document.execCommand("copy")) button.querySelector("span")?.replaceChildren(button.dataset.copied ?? "");
});

export {};
