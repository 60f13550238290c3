// What every page and worker needs to know of the site.

export const ROOT = new URL("../../", import.meta.url);

export async function fetched(path, options) {
  const response = await fetch(new URL(path, ROOT), options);
  if (!response.ok) throw new Error(`${path} is no longer on the site. Reload the page.`);
  return response;
}

/** Installs the service worker, and waits until it is in force. */
export async function isolate() {
  const registration = await navigator.serviceWorker.register(new URL("isolation.js", ROOT));
  const worker = registration.active ?? registration.waiting ?? registration.installing;
  while (!["activated", "redundant"].includes(worker.state)) {
    await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
  }
}
