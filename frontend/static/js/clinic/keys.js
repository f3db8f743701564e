/** A board's single-key commands. */

/** @param {Record<string, () => void>} commands By the key's name in lower case. */
export function listenForKeys(commands) {
  document.addEventListener("keydown", (event) => {
    // A French keyboard's top row gives digits only with Shift, so those go by their place.
    const act = commands[event.code?.match(/^Digit(\d)$/)?.[1] ?? event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    // A key held down must not decide on cells that nobody looked at.
    if (!event.repeat || event.key.startsWith("Arrow")) act();
  });
}
