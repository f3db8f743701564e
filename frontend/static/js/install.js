// Browsers offer service workers only over HTTPS. The game plays the same without one.
// A new language makes a new address, so the worker stores its offline page afresh.
navigator.serviceWorker?.register(`/service-worker.js?${document.documentElement.lang}`).catch(console.warn);

export {};
