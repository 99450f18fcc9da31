// Registering the service worker, and removing it with the files that it keeps.
import { ownName } from "../state/session.js";

const rules = { createScriptURL: () => "dashboard/service-worker.js" };
const policy = globalThis.trustedTypes?.createPolicy("worker", rules) ?? rules;

/** False on plain HTTP, and in some private windows. */
export const canWorkOffline = "serviceWorker" in navigator && "caches" in globalThis;

export function isInstalledApp() {
  return matchMedia("(display-mode: standalone)").matches || navigator.standalone === true;
}

/** Resolves once the device has the server's version of the files. Rejects if it could not get them all. */
export async function keepFiles() {
  const registration = await navigator.serviceWorker.register(policy.createScriptURL(""), { scope: "./" });
  if (!registration.installing) await registration.update();
  const worker = registration.installing ?? registration.waiting ?? registration.active;
  while (worker.state !== "activated") {
    if (worker.state === "redundant") throw new Error("The dashboard's own files could not be kept.");
    await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
  }
}

export async function dropFiles() {
  const registration = await navigator.serviceWorker.getRegistration();
  // That of a Feedloom at a shorter path covers this page too.
  if (registration?.scope === new URL("./", location).href) await registration.unregister();
  for (const key of await caches.keys()) if (key.startsWith(ownName("files."))) await caches.delete(key);
}
