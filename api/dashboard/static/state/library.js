// The one copy of the user's feeds, folders, views, tags and counts, which every screen draws from.

export const NOTE = "id quote text createdAt";

/**
 * Events: "loaded" (the server has been asked, whatever came of it), "counts" (a mark has moved them),
 * "articles" (see pulling.js), "sent" and "refused" (marks), "saved view", "player" (it has started or stopped),
 * and "copy" (see offline/keeping.js).
 */
export const library = Object.assign(new EventTarget(), {
  isLoaded: false,
  /** Why the server could not be asked, the last time. */
  error: null,
  unread: 0,
  /** By ID, in the order of their titles. */
  feeds: new Map(),
  folders: [],
  views: [],
  tags: [],
});

export function announce(name, detail) {
  library.dispatchEvent(new CustomEvent(name, { detail }));
}

export function hasNoFeeds() {
  return library.isLoaded && library.feeds.size === 0;
}

/** Whether the server drops the article: its feed is removed, and nothing else keeps it. */
export function isUnkept({ feed, starred, tags, notes }) {
  const hasFeed = feed && (!library.isLoaded || library.feeds.has(feed.id));
  return !(hasFeed || starred || tags.length || notes.length);
}

export function isList({ kind }) {
  return kind === "PAGE" || kind === "JSON";
}

export function isFetched(feed) {
  return feed.kind === "FEED" || isList(feed);
}

export function isFailing({ status }) {
  return status !== "OK" && status !== "PENDING";
}

export function isFolder(wanted) {
  return library.folders.some(({ name, spellings }) => name === wanted || spellings.includes(wanted));
}

export function isTag(wanted) {
  return library.tags.some(({ name }) => name.toLowerCase() === wanted?.toLowerCase());
}

export function viewWithId(id) {
  return library.views.find((view) => view.id === id);
}

/** `{ folders, feeds }`, where each folder has the same two beside its own fields. */
export function folderTree() {
  const filed = [...library.feeds.values()].flatMap((feed) => (feed.folders.length ? feed.folders : [null]).map((name) => ({ name, feed })));
  const [byName, byParent] = [Map.groupBy(filed, ({ name }) => name), Map.groupBy(library.folders, ({ parent }) => parent)];
  const inside = (name, spellings) => ({
    folders: (byParent.get(name) ?? []).map((folder) => ({ ...folder, ...inside(folder.name, folder.spellings) })),
    feeds: [...new Set(spellings.flatMap((one) => byName.get(one) ?? []).map(({ feed }) => feed))],
  });
  return inside(null, [null]);
}

/** The next feed with something unread in the sidebar's order, or the one before if `by` is -1. */
export function unreadFeedBeside(id, by) {
  const flattened = ({ folders, feeds }) => [...folders.flatMap(flattened), ...feeds];
  const feeds = [...new Set(flattened(folderTree()))];
  if (by < 0) feeds.reverse();
  const at = feeds.findIndex((feed) => feed.id === id);
  return [...feeds.slice(at + 1), ...feeds.slice(0, Math.max(at, 0))].find(({ unreadCount }) => unreadCount > 0);
}

/** The known folders of these names and all above them, each once. */
function foldersAround(names) {
  const byName = new Map(library.folders.flatMap((folder) => [folder.name, ...folder.spellings].map((name) => [name, folder])));
  const found = new Set(names.map((name) => byName.get(name)));
  for (const folder of found) found.add(byName.get(folder?.parent));
  return [...found].filter(Boolean);
}

/**
 * Moves the counts for a read mark; of the feeds, only those `among` these IDs. A story counts in the
 * feed of each of its copies, and once in anything wider. Of the views, only the one that listed it
 * is known to hold it.
 */
export function countMark({ feed, copies = [], viewId, value }, among = library.feeds) {
  const feeds = [feed, ...copies.map((copy) => copy.feed)].filter(Boolean);
  if (!feeds.length) return;
  const amount = value ? -1 : 1;
  const counted = [
    ...foldersAround(feeds.flatMap(({ id }) => library.feeds.get(id)?.folders ?? [])),
    viewWithId(viewId),
    ...feeds.filter(({ id }) => among.has(id)).map(({ id }) => library.feeds.get(id)),
  ];
  for (const one of counted.filter(Boolean)) one.unreadCount = Math.max(0, one.unreadCount + amount);
  if (feeds.every(({ id }) => library.feeds.get(id)?.hideFromUnread)) return;
  library.unread = Math.max(0, library.unread + amount);
}
