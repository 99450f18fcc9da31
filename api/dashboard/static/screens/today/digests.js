// Getting the digest that Today shows: the latest while it is of today, or else a new one.
import { request } from "../../api/client.js";
import { poll } from "../../api/polling.js";
import { sendMarks } from "../../state/marks.js";

const DIGEST = `id status content problem { cause advice } waitingBecause articleCount leftOutCount newerCount isCutOff usesModel
  since until createdAt topics(first: 1) { totalCount }`;
const LATEST = `query($viewId: ID) { digest: summaryOfView(viewId: $viewId) { ${DIGEST} } }`;
const LOOK = `query($id: ID!) { server { hasWorker } digest: summary(id: $id) { ${DIGEST} } }`;
const MAKE = `mutation($viewId: ID, $since: DateTime, $until: DateTime, $withModel: Boolean!) {
  generateSummary(viewId: $viewId, since: $since, until: $until, withModel: $withModel, send: false) { id } }`;
const FRESH_MS = 6 * 3600_000;

export function isOfToday({ until }) {
  const [end, now] = [new Date(until), new Date()];
  return Boolean(until) && (end.toDateString() === now.toDateString() || now - end < FRESH_MS);
}

export function hasTopics({ topics }) {
  return topics.totalCount > 0;
}

export function look(id, signal) {
  return request(LOOK, { id }, { signal, fromCopy: "digest" });
}

/** Resolves to the ID of a new digest, or to null if its period has no articles. No model is asked unless `wanted` says so. */
export async function make(wanted, signal) {
  await sendMarks(); // stars count in the ranking
  try {
    return (await request(MAKE, { withModel: false, ...wanted }, { signal })).generateSummary.id;
  } catch (error) {
    if (error.code !== "NOT_FOUND" || error.field) throw error;
    return null;
  }
}

export async function current(viewId, signal) {
  const { digest, isFromCopy } = await request(LATEST, { viewId }, { signal, fromCopy: "digest" });
  const isOfUse = digest && (isFromCopy || isOfToday(digest)) && (hasTopics(digest) || digest.status === "PENDING");
  return isOfUse ? digest.id : make({ viewId }, signal);
}

/** Resolves to the digest once `isDone` with it, or to null if it has gone. `onWaiting` hears of each look before. */
export async function awaited(id, isDone, onWaiting, signal) {
  let found;
  await poll(async () => {
    const { digest, server } = await look(id, signal);
    found = digest;
    if (digest && !isDone(digest)) onWaiting(digest, server.hasWorker);
    return !digest || isDone(digest);
  }, signal, { first: 300, longest: 4000 });
  signal.throwIfAborted();
  return found;
}
