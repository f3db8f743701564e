const CHECK_EVERY_MS = 5000;

/** The device may be online all along while the server is not, so ask the server. */
async function reloadIfReachable() {
  const response = await fetch("/healthz").catch(() => null);
  if (response) location.reload();
}

addEventListener("online", reloadIfReachable);
setInterval(reloadIfReachable, CHECK_EVERY_MS);

export {};
