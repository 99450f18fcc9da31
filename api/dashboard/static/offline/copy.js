// The device's copy of one user's reading. It is a single cache, so one call wipes it, and whatever is
// still being written then goes with it. Pictures are under their own addresses, and the rest is JSON:
//
//   user         Whose copy it is, and what they know of the server
//   library      Their feeds, folders, views, tags and counts
//   index        Which articles it has, Today's topics, and the cursor of `changes`; see filling.js
//   articles/ID  An article's row and body. Its marks are in the index, as they change often
import { ownName } from "../state/session.js";
import { canWorkOffline } from "./installing.js";

const NAME = ownName("copy");

export function addressOf(entry) {
  return new URL(`copy/${entry}`, location).href;
}

/** Resolves to undefined if there is no such entry, or no copy. */
export async function read(entry) {
  try {
    return await (await caches.match(addressOf(entry), { cacheName: NAME }))?.json();
  } catch {
    return undefined;
  }
}

/** Gives the means to write to the copy, which it makes if there is none. After a wipe they reach nothing. */
export async function openCopy() {
  const cache = await caches.open(NAME);
  const write = (entry, value) => cache.put(addressOf(entry), Response.json(value));

  /** Lets `change` edit the index, while no other tab does. Resolves to the new index. */
  function amend(change) {
    return navigator.locks.request(ownName("index"), async () => {
      const index = (await (await cache.match(addressOf("index")))?.json()) ?? { articles: {}, sizes: {} };
      change(index);
      await write("index", index);
      return index;
    });
  }

  return { cache, write, amend };
}

export async function wipeCopy() {
  if (canWorkOffline) await caches.delete(NAME).catch(() => {});
}

export async function isCopyOf({ id, email }) {
  const owner = (await read("user"))?.user;
  return owner?.id === id && owner.email === email;
}

/** Spares a copy that another tab has begun for the next user. */
export async function wipeCopyOf(user) {
  if (await isCopyOf(user)) await wipeCopy();
}
