// The copy's pictures: finding those that an article names, having the worker fetch more, and storing them.
import { offlineError } from "../api/client.js";
import { doubt } from "../api/connection.js";

const FETCH = "mutation($wanted: [WantedPicture!]!) { fetchPictures(wanted: $wanted) { status } }";
const ARTICLES_AT_ONCE = 25;
const LONGEST_WAIT_FOR_WORKER_MS = 180_000;
const LONGEST_PICTURE_MS = 60_000;
// After so long, pictures give way to newer text, and go on in the next round.
const ROUND_MS = 15_000;

/** The pictures that the server has refused. They are asked for again after the next start. */
const refused = new Set();

/** The addresses of this server's pictures in any field of an article, or in its HTML. */
export function picturesIn(value) {
  if (typeof value !== "string") return Object.values(value ?? {}).flatMap(picturesIn);
  const inHtml = [...value.matchAll(/ (?:src|poster)="([^"]+)"/g)].map(([, address]) => address);
  const paths = [value, ...inHtml].filter((text) => /^[^\s<]{1,500}$/.test(text) && URL.canParse(text, location));
  const isOurs = (address) => ["icons/", "pictures/"].some((folder) => address.startsWith(new URL(folder, location).href));
  return paths.map((text) => new URL(text, location).href).filter(isOurs);
}

/** What the worker has yet to fetch: the thumbnail's address, and null for the first pictures of the text. */
export function unfetchedOf({ thumbnail, keptHtml, pictures }) {
  const inText = keptHtml.match(/<img [^>]*src="http/g)?.length ?? 0;
  return [...(thumbnail && !thumbnail.src ? [thumbnail.url] : []), ...(inText > 0 && pictures.length <= inText ? [null] : [])];
}

/**
 * Asks the worker for the pictures of the next few `entries` of the index. Resolves to the changes to those
 * entries: once the worker is done they are stale, so that their articles come again with the pictures' paths.
 */
export async function askWorker(entries, ask) {
  const due = entries.filter((entry) => entry?.unfetched.length && !entry.hasAsked).slice(0, ARTICLES_AT_ONCE);
  if (!due.length) return [];
  // Since none is awaited, hosts keep their spacing, and a newsletter's sender learns nothing.
  const wanted = due.flatMap(({ id, unfetched }) => unfetched.map((url) => ({ articleId: id, url, isAwaited: false })));
  const isPending = (await ask(FETCH, { wanted })).fetchPictures.some(({ status }) => status === "PENDING");
  return due.map(({ id, askedAt = Date.now() }) => {
    const isDone = !isPending || Date.now() - askedAt > LONGEST_WAIT_FOR_WORKER_MS;
    return isDone ? { id, hasAsked: true, isStale: true } : { id, askedAt };
  });
}

/** Resolves to whether some are left for the next round. */
export async function keepPictures(addresses, room, signal) {
  const deadline = Date.now() + ROUND_MS;
  for (const address of new Set(addresses)) {
    if (room.has(address) || refused.has(address) || !(await room.mayFit(address))) continue;
    if (Date.now() > deadline) return true;
    await keepPicture(address, room, signal).catch(async () => {
      signal.throwIfAborted();
      if (await doubt()) throw offlineError();
      refused.add(address);
    });
  }
  return false;
}

async function keepPicture(address, room, signal) {
  // The browser's own cache would hold the picture a second time, and past a wipe.
  const response = await fetch(address, { cache: "no-store", redirect: "error", signal: AbortSignal.any([signal, AbortSignal.timeout(LONGEST_PICTURE_MS)]) });
  if (response.ok && response.headers.get("Content-Type")?.startsWith("image/")) await room.put(address, await response.blob(), response.headers);
  else refused.add(address);
}
