// Marks show at once and travel in batches: at most 20 requests a minute, however fast one reads.
import { ApiError, request } from "../api/client.js";
import { notify } from "../ui/notices.js";
import { count } from "../ui/wording.js";
import { announce, countMark } from "./library.js";
import * as outbox from "./outbox.js";
import { MOST_POSITIONS, isLate, isPosition, stillWanted } from "./positions.js";
import { ownName, session } from "./session.js";
import { withUnsentNotes } from "./unsent_notes.js";

const BATCH_MS = 3000;
const RETRY_MS = 15_000;
const MOST_AT_ONCE = 1000;

/** Any tab may send a mark, so the one that shows it has to be told of a refusal. */
const refusals = new BroadcastChannel(ownName("refusals"));
let timer = null;
let sending = Promise.resolve();
let batchesSent = 0;
/** The requests of `afterMarks` that are under way. */
const unfinished = new Set();

/** `viewId` is a view that is known to hold the article. */
export function mark(article, name, value, viewId) {
  if (article[name] === value) return;
  article[name] = value;
  const change = { articleId: article.id, feed: null, name, value };
  if (name === "read") {
    // The server marks these too.
    const copies = (article.copies ?? []).filter(({ read }) => read !== value);
    for (const copy of copies) copy.read = value;
    Object.assign(change, { feed: feedOf(article), copies: copies.map((copy) => ({ id: copy.id, feed: feedOf(copy) })), viewId });
    countMark(change);
    announce("counts");
  }
  outbox.add(change);
  timer ??= setTimeout(sendMarks, BATCH_MS);
}

function feedOf({ feed }) {
  return feed && { id: feed.id };
}

function keyOf({ articleId, name }) {
  return `${articleId} ${name}`;
}

/** By article and kind, the last of `marks`. */
function latest(marks) {
  return new Map(marks.map((one) => [keyOf(one), one]));
}

/** Articles from the server, with the marks and notes that are still on their way there. */
export function withUnsentMarks(articles) {
  const byId = Map.groupBy(articles.flatMap((article) => [article, ...(article.copies ?? [])]), ({ id }) => id);
  for (const { articleId, copies = [], name, value } of outbox.waiting()) {
    for (const id of [articleId, ...copies.map((copy) => copy.id)]) {
      for (const article of byId.get(id) ?? []) article[name] = value;
    }
  }
  return withUnsentNotes(articles);
}

export function purgeMarks() {
  outbox.remove(outbox.waiting());
}

/** One batch at a time, so that an older mark cannot overtake a newer one. Resolves to its failure, if any. */
export function sendMarks() {
  sending = sending.then(send);
  return sending;
}

/**
 * Runs a request whose outcome depends on the user's marks and tags, such as deleting a feed, once the
 * server has them all. If they cannot be saved, it rejects and the request is not made.
 */
export function afterMarks(run) {
  const result = Promise.all(unfinished).then(sendEveryMark).then(run);
  unfinished.add(result);
  return result.finally(() => unfinished.delete(result));
}

async function sendEveryMark() {
  do {
    const error = await sendMarks();
    if (error?.isOffline) throw error;
    if (error) throw new ApiError(`Your latest marks have to be saved first. ${error.message}`, { code: error.code });
  } while (outbox.waiting().length);
}

/** Waits for the batch on its way. Gives a function that tells whether another has left since. */
export async function watchBatches() {
  await sending;
  const before = batchesSent;
  return () => batchesSent !== before;
}

async function send() {
  clearTimeout(timer);
  timer = null;
  const batch = nextBatch();
  if (!batch.length) return;
  batchesSent++;
  const meanwhile = [];
  const stopWatching = outbox.watch((one) => meanwhile.push(one));
  try {
    const refused = await deliver(batch);
    outbox.remove(batch);
    repeatOvertaken(batch, meanwhile);
    report(refused);
    announce("sent", batch);
    if (outbox.waiting().length) timer ??= setTimeout(sendMarks, BATCH_MS);
  } catch (error) {
    if (error.code === "UNAUTHENTICATED") return error; // they go out after their user's next sign-in
    if (!error.isOffline) notify("Your latest marks are not saved yet. Feedloom keeps trying.");
    clearTimeout(timer);
    timer = setTimeout(sendMarks, error.retryAfter * 1000 || RETRY_MS);
    return error;
  } finally {
    stopWatching();
  }
}

function nextBatch() {
  const oldest = outbox.waiting().slice(0, MOST_AT_ONCE);
  const surplus = oldest.filter(isPosition)[MOST_POSITIONS];
  return surplus ? oldest.slice(0, oldest.indexOf(surplus)) : oldest;
}

/** Resolves to the marks that the server passed over, as their articles are gone. */
async function deliver(batch) {
  const { marks = [], positions = [] } = Object.groupBy(latest(batch).values(), (change) => (isPosition(change) ? "positions" : "marks"));
  try {
    return await post(batch, marks, positions.some(isLate) ? await stillWanted(positions) : positions);
  } catch (error) {
    // The server refuses a position whose article is gone, which must not hold up the rest for ever.
    if (error.code !== "NOT_FOUND" || !positions.length) throw error;
    return post(batch, marks, await stillWanted(positions));
  }
}

async function post(batch, marks, positions) {
  const groups = [...Map.groupBy(marks, ({ name, value }) => `${name}: ${value}`)];
  const declared = [...groups.map((_, n) => `$ids${n}: [ID!]!`), ...positions.map((_, n) => `$id${n}: ID!`)];
  const fields = [
    ...groups.map(([change], n) => `set${n}: markArticles(ids: $ids${n}, ${change}) { id }`),
    ...positions.map(({ value }, n) => `played${n}: setPlayed(articleId: $id${n}, seconds: ${value}) { id }`),
  ];
  const values = [
    ...groups.map(([, marks], n) => [`ids${n}`, marks.map(({ articleId }) => articleId)]),
    ...positions.map(({ articleId }, n) => [`id${n}`, articleId]),
  ];
  if (!fields.length) return [];
  const options = { keepalive: true, headers: outbox.askForReceipt(batch) };
  const data = await request(`mutation(${declared}) { ${fields.join(" ")} }`, Object.fromEntries(values), options);
  return groups.flatMap(([, marks], n) => {
    const taken = new Set(data[`set${n}`].map(({ id }) => id));
    return marks.filter(({ articleId }) => !taken.has(articleId));
  });
}

/** A slow batch may have undone newer marks that another tab sent `meanwhile`. They go again. */
function repeatOvertaken(batch, meanwhile) {
  const [sent, waiting] = [latest(batch), latest(outbox.waiting())];
  for (const [key, newer] of latest(meanwhile)) {
    if (sent.has(key) && sent.get(key).value !== newer.value && !waiting.has(key)) outbox.add({ ...newer, feed: null, copies: [] });
  }
}

/** Only a mark that was meant to keep an article is missed once the article is gone. */
function report(refused) {
  const missed = refused.filter(({ name, value }) => (name === "starred" ? value : !value));
  if (!missed.length) return;
  refusals.postMessage({ userId: session.user.id, missed });
  showRefused(missed);
}

function showRefused(missed) {
  const articles = count(new Set(missed.map(({ articleId }) => articleId)).size, "article");
  const what = missed.some(({ name }) => name === "starred") ? "starred" : "kept unread";
  notify(`${articles} could not be ${what}: no longer on the server.`);
  announce("refused", missed);
}

refusals.onmessage = ({ data }) => data.userId === session.user?.id && showRefused(data.missed);
// A closing page cannot wait for the batch before.
addEventListener("pagehide", send);
document.addEventListener("visibilitychange", () => document.hidden && sendMarks());
addEventListener("online", sendMarks);
