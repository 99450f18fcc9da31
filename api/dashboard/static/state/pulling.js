// Brings the library up to date: by what has changed since its cursor, or else from the start.
import { request } from "../api/client.js";
import { NOTE, announce, countMark, library } from "./library.js";
import { watchBatches, withUnsentMarks } from "./marks.js";
import { waiting } from "./outbox.js";
import { USER, session } from "./session.js";

export const MOST_DETAILED = 50;
const FEED = "id url kind title iconUrl folders status paused isPrivate hideFromUnread unreadCount lastArticleAt error { code cause advice }";
// These change with every fetch, which the server does not report.
const DETAILS = "activity attempts stale lastFetchedAt nextFetchAt waitsUntil syncLogs(first: 16) { status httpStatus durationMs createdAt }";
const PAGE = `nodes { ${FEED} } pageInfo { hasNextPage endCursor }`;
const UNREAD = "unreadCount(fold: $fold)";
const SUMMARY = `me { ${USER} } totals: me { ${UNREAD} ofFeeds: unreadCount(withHidden: true) } tags { name articleCount }
  folders(nested: true) { name parent spellings ${UNREAD} } views { id name query markRead addTags publicUrl publishingProblem names { kind name isMissing } isCountPartial ${UNREAD} }`;
const START = `query($fold: Boolean) { changes { cursor } ${SUMMARY} feeds(first: 200) { ${PAGE} } }`;
const MORE = `query($after: String) { feeds(first: 200, after: $after) { ${PAGE} } }`;
const CHANGES = `query($fold: Boolean, $after: String, $ids: [ID!], $withDetails: Boolean!) { ${SUMMARY}
  changes(after: $after) { cursor hasMore newArticleIds removedFeedIds feeds { ${FEED} }
    articles { id read starred playedSeconds tags notes { ${NOTE} } feed { id unreadCount lastArticleAt } } }
  detailed: feeds(filter: { ids: $ids }, first: ${MOST_DETAILED}) @include(if: $withDetails) { nodes { ${FEED} ${DETAILS} } } }`;
const { compare } = new Intl.Collator(undefined, { numeric: true });
let cursor = null;

export function isAt(other) {
  return cursor === other;
}

/**
 * The feeds of `detailedIds` get their details too. Resolves to false if another pull has to follow.
 * The "articles" event has those `changed` and the `newIds`; either is null where it is not known.
 */
export async function pull(detailedIds, signal) {
  const hasSentMarks = await watchBatches();
  const fold = session.user.foldCopies;
  if (cursor && (await pullChanges(fold, detailedIds, hasSentMarks, signal))) return !hasSentMarks() && fold === session.user.foldCopies;
  await pullAll(fold, signal);
  return !hasSentMarks() && fold === session.user.foldCopies && !detailedIds.length;
}

/** Resolves to false if starting again is quicker, or the only way. */
async function pullChanges(fold, ids, hasSentMarks, signal) {
  const data = await request(CHANGES, { fold, after: cursor, ids, withDetails: ids.length > 0 }, { signal }).catch((error) => {
    if (error.code !== "RESYNC_REQUIRED") throw error;
  });
  if (!data || data.changes.hasMore) return false;
  if (hasSentMarks()) return true; // the answer may or may not count them
  const { feeds, removedFeedIds, articles, newArticleIds } = data.changes;
  const hasNewFeed = feeds.some(({ id }) => !library.feeds.has(id));
  const whole = [...feeds, ...(data.detailed?.nodes ?? [])];
  const counted = articles.map(({ feed }) => feed).filter((feed) => library.feeds.has(feed?.id));
  for (const feed of [...whole, ...counted]) library.feeds.set(feed.id, { ...library.feeds.get(feed.id), ...feed });
  for (const id of removedFeedIds) library.feeds.delete(id);
  if (feeds.length) keepFeeds([...library.feeds.values()]);
  keepSummary(data, new Set([...whole, ...counted].map(({ id }) => id)));
  announce("articles", { changed: withUnsentMarks(articles), newIds: hasNewFeed ? null : newArticleIds });
  // The server does not say which feed a pruned article was in.
  return waiting().length > 0 || data.totals.ofFeeds === [...library.feeds.values()].reduce((sum, feed) => sum + feed.unreadCount, 0);
}

/** What changes between the pages comes with the next pull, as the cursor is from before them. */
async function pullAll(fold, signal) {
  const data = await request(START, { fold }, { signal });
  const pages = [data.feeds];
  while (pages.at(-1).pageInfo.hasNextPage) {
    pages.push((await request(MORE, { after: pages.at(-1).pageInfo.endCursor }, { signal })).feeds);
  }
  keepFeeds(pages.flatMap(({ nodes }) => nodes).map((feed) => ({ ...library.feeds.get(feed.id), ...feed })));
  keepSummary(data, library.feeds);
  if (library.isLoaded) announce("articles", { changed: null, newIds: null });
  library.isLoaded = true;
}

function keepFeeds(feeds) {
  library.feeds = new Map(feeds.sort((a, b) => compare(a.title, b.title) || a.id - b.id).map((feed) => [feed.id, feed]));
}

/** The counts of the feeds of `freshIds` are the server's too, so they lack the unsent marks. */
function keepSummary({ changes, me, totals, folders, views, tags }, freshIds) {
  [cursor, session.user] = [changes.cursor, me];
  Object.assign(library, { unread: totals.unreadCount, folders, views, tags });
  for (const mark of waiting()) countMark(mark, freshIds);
}
