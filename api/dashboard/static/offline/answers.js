// Answers the screens' queries from the device's copy. A stored article has every field that they ask for.
import { announce, library } from "../state/library.js";
import { withUnsentMarks } from "../state/marks.js";
import { read } from "./copy.js";

const PAGE = 40;

/** Resolves to nothing where only the server knows the answer. */
export async function answer(kind, variables) {
  const index = await read("index");
  // The network may have gone between the page's start and its first pull. Lists go by the library's feeds.
  if (!library.isLoaded && (await recallLibrary())) announce("loaded");
  return index && { articles, digest, topics }[kind](index, variables);
}

/** Takes the library from the copy, unless the server has given it. Resolves to whether there is one now. */
export async function recallLibrary() {
  const { feeds, ...rest } = (await read("library")) ?? {};
  if (feeds && !library.isLoaded) Object.assign(library, rest, { feeds: new Map(feeds), isLoaded: true });
  return library.isLoaded;
}

function digest({ today }, { id, viewId }) {
  return today && !viewId && (!id || id === today.digest.id) && { digest: today.digest, server: { hasWorker: true } };
}

function topics({ today }, { id }) {
  return today?.digest.id === id && { summary: { topics: { nodes: today.topics, pageInfo: { hasNextPage: false } } } };
}

function articles(index, variables) {
  return variables.ids ? byIds(index, variables.ids) : list(index, variables);
}

async function whole(entries) {
  const found = await Promise.all(entries.map(({ id }) => read(`articles/${id}`)));
  return found.map((article, n) => article && { ...article, ...entries[n].marks }).filter(Boolean);
}

async function byIds(index, ids) {
  const nodes = await whole(ids.map((id) => index.articles[id]).filter(Boolean));
  const notInCopy = ids.filter((id) => !nodes.some((article) => article.id === id));
  // Otherwise the screen would say that the one article it wants is gone.
  return (nodes.length > 0 || ids.length > 1) && { articles: { nodes }, notInCopy };
}

async function list(index, { filter, order, after }) {
  if (filter.query || filter.viewId) return null;
  const entries = Object.values(index.articles);
  withUnsentMarks(entries.map(({ id, marks }) => Object.assign(marks, { id })));
  const newestFirst = entries.filter((entry) => matches(entry, filter)).sort((a, b) => b.at - a.at || b.id - a.id);
  const all = filter.fold ? folded(newestFirst) : newestFirst;
  if (order === "OLDEST") all.reverse();
  // The cursors are the server's own, so a list goes on when the network comes or goes. After a cursor
  // that the copy lacks, the list gets everything, and passes over what it has.
  const last = entries.find(({ cursor }) => cursor === after);
  const isAfter = (entry) => (last.at - entry.at || last.id - entry.id) * (order === "OLDEST" ? -1 : 1) > 0;
  const rest = last ? all.filter(isAfter) : all;
  const page = after && !last ? rest : rest.slice(0, PAGE);
  const isWhole = filter.starred ? index.isWhole?.starred : filter.read === false && index.isWhole?.unread;
  // A list that the copy has only a part of ends by saying that the rest needs the network.
  if (!page.length && !isWhole) return null;
  const pageInfo = { hasNextPage: rest.length > page.length || !isWhole, endCursor: page.at(-1)?.cursor };
  return { server: { now: index.now }, articles: { nodes: await whole(page), pageInfo } };
}

function matches({ marks, feedId }, { read, starred, feedIds, underFolder, tag, withHidden }) {
  const feed = library.feeds.get(feedId);
  const isSame = (one, other) => one.toLowerCase() === other.toLowerCase();
  const isUnder = (folder) => isSame(`${folder}/`.replace(/\s*\/\s*/g, "/").slice(0, underFolder.length + 1), `${underFolder}/`);
  return (
    (read !== false || (!marks.read && (feed || starred || tag))) &&
    (!starred || marks.starred) &&
    (!feedIds || feedIds.includes(feedId)) &&
    (!underFolder || feed?.folders.some(isUnder)) &&
    (!tag || marks.tags.some((name) => isSame(name, tag))) &&
    (withHidden !== false || !feed?.hideFromUnread)
  );
}

/** Of each story, the copy that arrived first. */
function folded(entries) {
  const listed = new Set(entries.map(({ id }) => id));
  return entries.filter(({ id, copyIds }) => !copyIds.some((other) => listed.has(other) && other - id < 0));
}
