// How far each recording was played. A position waits in the outbox, and travels with the marks.
import { request } from "../api/client.js";
import { library } from "./library.js";
import * as outbox from "./outbox.js";

const LATE_AFTER_MS = 30_000;
export const MOST_POSITIONS = 50;
const PLAYED = `query($ids: [ID!]) { articles(filter: { ids: $ids }, first: ${MOST_POSITIONS}) { nodes { id playedSeconds } } }`;

/** By article, the latest position that this page has played to or heard of. */
const heard = new Map();

library.addEventListener("articles", ({ detail: { changed } }) => {
  for (const { id, playedSeconds } of changed ?? []) if (playedSeconds !== null) heard.set(id, playedSeconds);
});

/** Undefined if there has been no news of the article's position since the page was loaded. */
export function knownPosition(id) {
  return unsentPosition(id)?.value ?? heard.get(id);
}

export function isPosition({ name }) {
  return name === "playedSeconds";
}

export function unsentPosition(id) {
  return outbox.waiting().findLast((change) => isPosition(change) && change.articleId === id);
}

/** Queues a position in place of the article's last. `before` is the one that the server is thought to have. */
export function queuePosition(articleId, seconds, before) {
  const replaced = unsentPosition(articleId);
  outbox.add({ articleId, name: "playedSeconds", value: seconds, before: replaced?.before ?? before });
  heard.set(articleId, seconds);
  if (replaced) outbox.remove([replaced]);
}

/** By article, the server's positions. An article that has gone is missing. */
export async function serverPositions(ids, signal) {
  const { articles } = await request(PLAYED, { ids }, { waits: false, signal });
  return new Map(articles.nodes.map(({ id, playedSeconds }) => [id, playedSeconds ?? 0]));
}

export function isLate({ at }) {
  return Date.now() - at > LATE_AFTER_MS;
}

/** Leaves out the positions whose article has gone, and late ones that another device has played past. */
export async function stillWanted(positions) {
  const known = await serverPositions(positions.map(({ articleId }) => articleId));
  return positions.filter((position) => {
    const seconds = known.get(position.articleId);
    const isOvertaken = seconds !== position.before && (seconds === 0 || seconds > position.value); // 0 is the end
    return seconds !== undefined && !(isLate(position) && isOvertaken);
  });
}
