/** Shows an offline page in place of the browser's error. It stores no cell and no signed-in page. */

/// <reference lib="webworker" />

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

const OFFLINE_PAGE = "/offline/";
const OFFLINE_FILES = [
  "/static/css/tokens.css",
  "/static/css/base.css",
  "/static/css/components.css",
  "/static/img/icons.svg",
  "/static/js/forms.js",
  "/static/js/offline.js",
];

worker.addEventListener("install", (event) => {
  event.waitUntil(caches.open("offline").then((cache) => cache.addAll([OFFLINE_PAGE, ...OFFLINE_FILES])));
  void worker.skipWaiting();
});

worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const stored = request.mode === "navigate" ? OFFLINE_PAGE : new URL(request.url).pathname;
  if (request.method !== "GET" || (request.mode !== "navigate" && !OFFLINE_FILES.includes(stored))) return;
  event.respondWith(
    fetch(request).catch(async () => (await caches.match(stored, { ignoreVary: true })) ?? Response.error()),
  );
});
