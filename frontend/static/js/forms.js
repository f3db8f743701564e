/** Ignores the second half of a double click on a form's button, so that the first answer is shown. */

// After this long, sending again is meant. The server still acts on the form only once.
const PAUSE_MS = 5000;

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();

addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !(form instanceof HTMLFormElement) || form.getAttribute("method") !== "post") return;
  if (sending.has(form)) return event.preventDefault();
  sending.add(form);
  setTimeout(() => sending.delete(form), PAUSE_MS);
});

export {};
