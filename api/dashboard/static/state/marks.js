// Marks show at once and travel in batches: at most 20 requests a minute, however fast one reads.
import { request } from "../api/client.js";
import { notify } from "../ui/notices.js";
import { addUnread } from "./library.js";

const BATCH_MS = 3000;
const RETRY_MS = 15_000;
const MOST_AT_ONCE = 1000;

/** By article and mark: `{ article, name, value }`, until the server has it. */
const unsent = new Map();
let timer = null;
let sending = Promise.resolve();

export function mark(article, name, value) {
  if (article[name] === value) return;
  article[name] = value;
  if (name === "read") addUnread(article.feed, value ? -1 : 1);
  const key = `${article.id} ${name}`;
  const amount = (unsent.get(key)?.amount ?? 0) + (value ? -1 : 1);
  unsent.set(key, { key, article, name, value, amount });
  timer ??= setTimeout(sendMarks, BATCH_MS);
}

/** An article from the server, with the marks that are still on their way there. */
export function withUnsentMarks(article) {
  for (const name of ["read", "starred"]) {
    article[name] = unsent.get(`${article.id} ${name}`)?.value ?? article[name];
  }
  return article;
}

export function forgetMarks() {
  unsent.clear();
}

export function unsentCounts() {
  const read = [...unsent.values()].filter(({ name }) => name === "read");
  return read.map(({ article, amount }) => [article.feed, amount]);
}

/** One batch at a time, so that an older mark cannot overtake a newer one. Never rejects. */
export function sendMarks() {
  sending = sending.then(send);
  return sending;
}

async function send() {
  clearTimeout(timer);
  timer = null;
  const batch = [...unsent.values()].slice(0, MOST_AT_ONCE);
  if (!batch.length) return;
  try {
    await request(...mutationFor(batch), { keepalive: true });
    for (const sent of batch) {
      const latest = unsent.get(sent.key);
      if (latest === sent) unsent.delete(sent.key);
      else if (latest) latest.amount -= sent.amount;
    }
    if (unsent.size) timer ??= setTimeout(sendMarks, BATCH_MS);
  } catch (error) {
    if (error.code === "UNAUTHENTICATED") return; // they go out after the next sign-in
    notify("Your latest marks are not saved yet. Feedloom keeps trying.");
    clearTimeout(timer);
    timer = setTimeout(sendMarks, error.retryAfter * 1000 || RETRY_MS);
  }
}

function mutationFor(batch) {
  const groups = [...Map.groupBy(batch, ({ name, value }) => `${name}: ${value}`)];
  const declared = groups.map((_, n) => `$ids${n}: [ID!]!`);
  const fields = groups.map(([change], n) => `set${n}: markArticles(ids: $ids${n}, ${change}) { id }`);
  const values = groups.map(([, marks], n) => [`ids${n}`, marks.map(({ article }) => article.id)]);
  return [`mutation(${declared}) { ${fields.join(" ")} }`, Object.fromEntries(values)];
}

// A closing page cannot wait for the batch before.
addEventListener("pagehide", send);
document.addEventListener("visibilitychange", () => document.hidden && sendMarks());
addEventListener("online", sendMarks);
