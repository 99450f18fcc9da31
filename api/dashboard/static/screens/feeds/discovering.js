// Finding the feeds behind an address, and whether one of them is followed already.
import { request } from "../../api/client.js";
import { poll } from "../../api/polling.js";

export const SELECTORS = "selectors { item title link date content }";
const START = `mutation($url: String!, $headers: [HeaderInput!], $kind: FeedKind, $selectors: SelectorsInput, $feedId: ID) {
  discover(url: $url, headers: $headers, kind: $kind, selectors: $selectors, feedId: $feedId) { id } query { server { hasWorker } } }`;
const LOOK = `query($id: ID!) { server { hasWorker } discovery(id: $id) { status error { code cause advice } isArticle listKind
  candidates { url title kind ${SELECTORS} latestTitles itemCount items { title link date excerpt } feed { id title } } } }`;
const LONGEST_CHECK_MS = 15_000;

/** `wanted` has the arguments of `discover`. Resolves to the discovery. While it waits, `onWaiting` hears whether a worker is running. */
export async function discover(wanted, onWaiting, signal) {
  const started = await request(START, wanted, { signal });
  onWaiting(started.query.server.hasWorker);
  let found;
  await poll(async () => {
    const { discovery, server } = await request(LOOK, { id: started.discover.id }, { signal });
    if (discovery.status === "PENDING") onWaiting(server.hasWorker);
    else found = discovery;
    return found;
  }, signal, { first: 400, longest: 3000 });
  signal.throwIfAborted();
  return found;
}

/** The candidate that an address leads to, if that can be found out soon. Refusing the address itself rejects. */
export async function firstFeedAt(url, headers, signal) {
  const noWorker = new AbortController();
  const patience = AbortSignal.any([signal, noWorker.signal, AbortSignal.timeout(LONGEST_CHECK_MS)]);
  const found = await discover({ url, headers }, (hasWorker) => hasWorker || noWorker.abort(), patience).catch((error) => {
    signal.throwIfAborted();
    if (error.field) throw error;
  });
  return found?.candidates[0];
}
