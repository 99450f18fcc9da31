// The service worker, which keeps one whole version of the dashboard's files and shows the kept pictures.
// The server puts `self.version` before this script: the version's `name`, and its files' `hashes`.

const { name, hashes } = self.version;
const HOME = new URL(self.registration.scope);
// As `ownName` in state/session.js names them.
const [FILES, COPY] = ["files.", "copy"].map((what) => `feedloom${HOME.pathname.slice(0, -1)}.${what}`);
const LONGEST_WAIT_FOR_PAGE_MS = 3000;

function addressOf(file) {
  return `${HOME}dashboard/at/${name}/${file}`;
}

/** Fails unless every file is what the list says. So neither a portal's page nor a later version's file is kept. */
async function install() {
  async function fetchFile([file, integrity]) {
    const get = (cache) => fetch(addressOf(file), { integrity, cache, redirect: "error" });
    // The browser's cache has most of the files, but it may also hold a portal's answer.
    return [addressOf(file), await get("default").catch(() => get("reload"))];
  }
  const files = await Promise.all(Object.entries(hashes).map(fetchFile));
  const cache = await caches.open(FILES + name);
  await Promise.all(files.map(([address, response]) => cache.put(address, response)));
  await self.skipWaiting();
}

/** The version before stays, for the tabs that still run it. */
async function activate() {
  const others = (await caches.keys()).filter((key) => key.startsWith(FILES) && key !== FILES + name);
  await Promise.all(others.slice(0, -1).map((key) => caches.delete(key)));
  await self.clients.claim();
}

/** The server is asked first, so that a new version or a sign-in portal is reached as in any tab. */
async function page(request) {
  const asked = fetch(request);
  const tooLate = new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_FOR_PAGE_MS));
  const response = await Promise.race([asked.catch(() => null), tooLate]);
  if (response && response.status < 500) return response;
  return (await caches.match(addressOf("offline.html"), { ignoreVary: true })) ?? asked;
}

async function keptOrFetched(request, cacheName) {
  return (await caches.match(request.url, { cacheName, ignoreVary: true }).catch(() => null)) ?? fetch(request);
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(HOME.href)) return;
  const path = new URL(request.url).pathname.slice(HOME.pathname.length);
  if (request.mode === "navigate" && path === "") event.respondWith(page(request));
  else if (path.startsWith("dashboard/at/")) event.respondWith(keptOrFetched(request));
  else if (request.destination === "image" && /^(icons|pictures)\//.test(path)) event.respondWith(keptOrFetched(request, COPY));
});
