// The user's folders, feeds, views, tags and unread counts. Of thousands of feeds, it holds the pages on show.
import { request } from "../api/client.js";
import { session } from "./session.js";

// With more, one query for all of them would pass the API's cost limit.
const MOST_PAGES = 20;
const PAGE = "nodes { id title iconUrl folders unreadCount status } pageInfo { hasNextPage endCursor }";

/** Events: "counts", "loaded", "edited" and "saved view" (by the user), "sent" and "refused" (marks), "compared" (see `reload`). */
export const library = Object.assign(new EventTarget(), {
  unread: 0,
  feedCount: null,
  folders: [],
  views: [],
  tags: [],
  pages: [{ folder: null, after: null, nodes: [], pageInfo: {} }],
});

export function announce(name, detail) {
  library.dispatchEvent(new CustomEvent(name, { detail }));
}

export function isComplete() {
  return !library.pages[0].pageInfo.hasNextPage;
}

/** The known feeds of a folder, or of all for null, and whether the server has more. */
export function feedsIn(folder) {
  if (folder !== null && isComplete()) {
    return { feeds: library.pages[0].nodes.filter((feed) => feed.folders.includes(folder)) };
  }
  const pages = library.pages.filter((page) => page.folder === folder);
  const last = pages.at(-1)?.pageInfo;
  return { feeds: pages.flatMap((page) => page.nodes), more: last?.hasNextPage ?? true, after: last?.endCursor };
}

/** The next `reload` brings the first feeds of these folders too, which spares a request for each. */
export function preload(folders) {
  if (library.feedCount !== null) return;
  const pages = [null, ...folders].slice(0, MOST_PAGES);
  library.pages = pages.map((folder) => ({ folder, after: null, nodes: [], pageInfo: {} }));
}

export async function loadMore(folder) {
  const page = { folder, after: feedsIn(folder).after ?? null };
  const { page0 } = await askFor([page]);
  if (library.pages.some((known) => known.folder === folder && known.after === page.after)) return;
  library.pages.push({ ...page, ...page0 });
  announce("loaded");
}

/**
 * `unsent` gives the marks that the server has not heard of. The "compared" event
 * brings a function that tells whether `{ feed, folder, view }` has more to read than before.
 */
export async function reload(unsent, signal) {
  const pages = library.pages.slice(0, MOST_PAGES);
  const unread = `unreadCount(fold: ${session.user.foldCopies})`;
  const besides = `me { foldCopies ${unread} } folders(nested: true) { name parent spellings ${unread} }
    views { id name markRead addTags ${unread} } tags { name articleCount } feeds(first: 1) { totalCount }`;
  const data = await askFor(pages, besides, signal);
  if (data.me.foldCopies !== session.user.foldCopies) {
    session.user.foldCopies = data.me.foldCopies; // switched on another device
    return reload(unsent, signal);
  }
  // Once feeds have come or gone, a page no longer ends where the next was asked to start.
  for (const [n, page] of pages.entries()) {
    const earlier = data[`page${pages.findLastIndex((one, at) => at < n && one.folder === page.folder)}`];
    if (!earlier || earlier.pageInfo.endCursor === page.after) continue;
    if (earlier.pageInfo.hasNextPage) page.after = earlier.pageInfo.endCursor;
    data[`page${n}`] = earlier.pageInfo.hasNextPage ? (await askFor([page], "", signal)).page0 : { nodes: [], pageInfo: earlier.pageInfo };
  }
  const before = library.feedCount !== null && counts();
  pages.forEach((page, n) => Object.assign(page, data[`page${n}`]));
  if (isComplete()) library.pages.length = 1;
  const { me, folders, views, tags, feeds } = data;
  Object.assign(library, { unread: me.unreadCount, folders, views, tags, feedCount: feeds.totalCount });
  unsent().forEach(countMark);
  announce("loaded");
  const after = counts();
  if (before) announce("compared", (scope) => after(scope) > before(scope));
}

/** The unread counts as they are now. A feed that is not on show gets the total. */
function counts() {
  const total = library.unread;
  const ofFeeds = new Map(library.pages.flatMap((page) => page.nodes.map((one) => [one.id, one.unreadCount])));
  const ofFolders = new Map(library.folders.map((one) => [one.name, one.unreadCount]));
  const ofViews = new Map(library.views.map((one) => [one.id, one.unreadCount]));
  const unknown = isComplete() ? 0 : total;
  return ({ feed, folder, view }) => {
    if (view) return ofViews.get(view) ?? Infinity;
    if (feed) return ofFeeds.get(feed) ?? unknown;
    return folder ? (ofFolders.get(folder) ?? 0) : total;
  };
}

function askFor(pages, besides = "", signal = undefined) {
  const declared = pages.map((_, n) => `$in${n}: FeedFilter, $after${n}: String`);
  const fields = pages.map((_, n) => `page${n}: feeds(filter: $in${n}, after: $after${n}, first: 200) { ${PAGE} }`);
  const values = pages.flatMap(({ folder, after }, n) => [[`in${n}`, { folder }], [`after${n}`, after]]);
  return request(`query(${declared}) { ${besides} ${fields.join(" ")} }`, Object.fromEntries(values), { signal });
}

/** The known folders of these names and all above them, each once. */
function foldersAround(names) {
  const byName = new Map(library.folders.flatMap((folder) => [folder.name, ...folder.spellings].map((name) => [name, folder])));
  const found = new Set(names.map((name) => byName.get(name)));
  for (const folder of found) found.add(byName.get(folder?.parent));
  return [...found].filter(Boolean);
}

/**
 * Moves the counts for a read mark. A story counts in the feed of each of its copies, and once in
 * anything wider. Of the views, only the one that listed it is known to hold it.
 */
export function countMark({ feed, copies = [], viewId, value }) {
  const feeds = [feed, ...copies.map((copy) => copy.feed)].filter(Boolean);
  if (!feeds.length) return;
  const amount = value ? -1 : 1;
  const counted = [
    ...foldersAround(feeds.flatMap(({ folders }) => folders)),
    ...library.views.filter(({ id }) => id === viewId),
    ...library.pages.flatMap((page) => page.nodes.filter((known) => feeds.some(({ id }) => id === known.id))),
  ];
  for (const one of counted) one.unreadCount = Math.max(0, one.unreadCount + amount);
  library.unread = Math.max(0, library.unread + amount);
  announce("counts");
}
