// Brings the device's copy up to date: first the articles' text, and then their pictures.
//
// The index has an entry for each article, with what lists are filtered and sorted by. `sizes` is for
// room.js, and `isWhole` tells for each list whether the copy has all of it.
import { inChunks } from "../api/chunks.js";
import { request } from "../api/client.js";
import { sleep } from "../api/polling.js";
import { BODY } from "../screens/reading/bodies.js";
import { ARTICLE, SEARCH, dateOf } from "../screens/reading/timeline.js";
import { TOPICS } from "../screens/today/day.js";
import { current, hasTopics, look } from "../screens/today/digests.js";
import { library } from "../state/library.js";
import { addressOf } from "./copy.js";
import { askWorker, keepPictures, picturesIn, unfetchedOf } from "./pictures.js";
import { roomIn } from "./room.js";

const MOST = { starred: 1000, saved: 500, today: 400, unread: 500 };
// Of saved pages, of Today and of unread articles: for so many of each, the worker is asked for pictures.
const MOST_ILLUSTRATED = 100;
export const MARKS = ["read", "starred", "tags", "notes", "playedSeconds"];
const AT_ONCE = 15;
// At most 120 requests a minute, which leaves the reader most of the dashboard's 300.
const PAUSE_MS = 500;
const CHANGES = "query($after: String) { server { now } changes(after: $after) { cursor hasMore articles { id } removedArticleIds removedFeedIds feeds { id } } }";
const IDS = "query($filter: ArticleFilter, $after: String) { articles(filter: $filter, first: 200, after: $after) { nodes { id } pageInfo { hasNextPage endCursor } } }";
// The row and the body each have a field named `title`, so they are asked for apart.
const WHOLE = `query(${SEARCH}, $ids: [ID!], $copies: Boolean = true, $withText: Boolean = true) {
  rows: articles(filter: { ids: $ids }, first: ${AT_ONCE}) { edges { cursor node { ${ARTICLE} } } }
  bodies: articles(filter: { ids: $ids }, first: ${AT_ONCE}) { nodes { id ${BODY} } } }`;

/** Goes on from wherever it was last stopped. Resolves to how many `articles` and `bytes` the copy has, and whether it `isUnfinished`. */
export async function fill({ cache, amend }, signal) {
  const ask = (query, variables) => request(query, variables, { signal, waits: false });
  let index = await amend(() => {});
  const { sizes } = index;
  const room = await roomIn(cache, sizes);
  const save = async (change) => {
    index = await amend((latest) => change?.(Object.assign(latest, { sizes })));
  };
  const saveEntries = (entries) => save(({ articles }) => Object.assign(articles, Object.fromEntries(entries.map((entry) => [entry.id, { ...articles[entry.id], ...entry }]))));
  const textOf = (id) => addressOf(`articles/${id}`);
  const rank = (ids) => room.rank([...ids.map(textOf), ...feedIcons(), ...ids.flatMap(picturesOf)]);
  const picturesOf = (id) => index.articles[id]?.pictures ?? [];

  const news = await newsSince(index, ask);
  const lists = news.isQuiet ? index.lists : await listIds(ask);
  const { today, isPending } = await todayFor(index.today, ask, signal);
  const ofToday = (today?.topics ?? []).flatMap(({ articles }) => articles.map(({ id }) => id)).slice(0, MOST.today);
  const wanted = new Set([...lists.starred.ids, ...lists.saved.ids, ...ofToday, ...lists.unread.ids]);
  await rank([...wanted]);
  await save((latest) => {
    Object.assign(latest, { cursor: news.cursor, now: news.now, shape: WHOLE, lists, today, isWhole: {} });
    for (const entry of Object.values(latest.articles)) {
      if (!wanted.has(entry.id)) delete latest.articles[entry.id];
      else entry.isStale ||= news.hasChanged(entry.id);
    }
  });

  const lacks = (id) => !room.has(textOf(id)) || !index.articles[id] || index.articles[id].isStale;
  // The newest unread articles come first, since the network may not last.
  const due = [...new Set([...lists.unread.ids.slice(0, 3 * AT_ONCE), ...wanted])].filter(lacks);
  for (const [n, some] of inChunks(due, AT_ONCE).entries()) {
    const ids = [];
    for (const id of some) if (await room.mayFit(textOf(id))) ids.push(id);
    if (!ids.length) continue;
    if (n > 0) await sleep(PAUSE_MS, signal);
    const found = await wholeArticles(ids, ask);
    for (const { article } of found) await room.put(textOf(article.id), new Blob([JSON.stringify(article)]));
    await saveEntries(found.map(entryOf));
  }
  const isWhole = ({ ids, hasMore }) => !hasMore && ids.every((id) => room.has(textOf(id)));
  await save((latest) => Object.assign(latest.isWhole, { starred: isWhole(lists.starred), unread: isWhole(lists.unread) }));

  await rank([...wanted]);
  const illustrated = new Set([lists.saved.ids, lists.unread.ids, ofToday].flatMap((ids) => ids.slice(0, MOST_ILLUSTRATED)));
  const asked = await askWorker([...illustrated].map((id) => index.articles[id]), ask);
  const hasMore = await keepPictures([...feedIcons(), ...[...wanted].flatMap(picturesOf)], room, signal).finally(() => saveEntries(asked));
  return { articles: [...wanted].filter((id) => room.has(textOf(id))).length, bytes: room.used(), isUnfinished: hasMore || isPending || asked.length > 0 };
}

/** Where the changes are unknown, or the screens now ask for other fields, every article counts as changed. */
async function newsSince({ cursor, shape }, ask) {
  const [changed, after] = [new Set(), shape === WHOLE ? cursor : null];
  let [data, isQuiet] = [{ changes: { cursor: after, hasMore: true } }, Boolean(after)];
  try {
    while (data.changes.hasMore) {
      data = await ask(CHANGES, { after: data.changes.cursor });
      const { articles, removedArticleIds, feeds, removedFeedIds } = data.changes;
      for (const { id } of articles) changed.add(id);
      isQuiet &&= ![articles, removedArticleIds, feeds, removedFeedIds].flat().length;
    }
  } catch (error) {
    if (!after || !["RESYNC_REQUIRED", "BAD_INPUT"].includes(error.code)) throw error;
    return newsSince({}, ask);
  }
  return { cursor: data.changes.cursor, now: data.server.now, isQuiet, hasChanged: (id) => !after || changed.has(id) };
}

async function listIds(ask) {
  async function newest(filter, most) {
    const ids = [];
    let pageInfo = { hasNextPage: true };
    while (pageInfo.hasNextPage && ids.length < most) {
      const { articles } = await ask(IDS, { filter, after: pageInfo.endCursor });
      ids.push(...articles.nodes.map(({ id }) => id));
      pageInfo = articles.pageInfo;
    }
    return { ids: ids.slice(0, most), hasMore: pageInfo.hasNextPage || ids.length > most };
  }
  const feedIds = [...library.feeds.values()].filter(({ kind }) => kind === "SAVED").map(({ id }) => id);
  return {
    starred: await newest({ starred: true }, MOST.starred),
    saved: feedIds.length ? await newest({ feedIds }, MOST.saved) : { ids: [] },
    unread: await newest({ read: false, withHidden: true }, MOST.unread),
  };
}

/** The digest that Today would show, with its first topics. While the worker is making it, the `known` one stays. */
async function todayFor(known, ask, signal) {
  const id = await current(null, signal);
  const { digest } = id ? await look(id, signal) : {};
  if (!digest || !hasTopics(digest)) return { today: known, isPending: digest?.status === "PENDING" };
  const isKnown = known?.digest.id === id && known.digest.status === digest.status;
  return { today: { digest, topics: isKnown ? known.topics : ((await ask(TOPICS, { id })).summary?.topics.nodes ?? []) } };
}

/** If the reply would be too large, the articles are asked for one by one. */
async function wholeArticles(ids, ask) {
  try {
    const { rows, bodies } = await ask(WHOLE, { ids });
    return rows.edges.map(({ cursor, node }) => ({ cursor, article: { ...bodies.nodes.find(({ id }) => id === node.id), ...node } }));
  } catch (error) {
    if (error.code !== "TOO_COMPLEX") throw error;
    const found = [];
    for (const id of ids.length > 1 ? ids : []) found.push(...(await wholeArticles([id], ask)));
    return found;
  }
}

function entryOf({ cursor, article }) {
  const { id, feed, copies } = article;
  const marks = Object.fromEntries(MARKS.map((name) => [name, article[name]]));
  const forLists = { cursor, at: Date.parse(dateOf(article)), feedId: feed?.id, copyIds: copies.map((copy) => copy.id), marks };
  return { id, ...forLists, pictures: [...new Set(picturesIn(article))], unfetched: unfetchedOf(article), isStale: false };
}

function feedIcons() {
  return picturesIn([...library.feeds.values()].map(({ iconUrl }) => iconUrl));
}
