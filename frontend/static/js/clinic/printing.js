/** A page's Print button. */

document.querySelector("#print")?.addEventListener("click", () => print());

export {};
