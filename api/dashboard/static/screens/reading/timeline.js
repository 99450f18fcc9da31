// The articles of one list, a page at a time. New ones never join it: they wait for the next list.
import { inChunks } from "../../api/chunks.js";
import { request } from "../../api/client.js";
import { NOTE } from "../../state/library.js";
import { sendMarks, withUnsentMarks } from "../../state/marks.js";
import { preferences } from "../../state/preferences.js";
import { session } from "../../state/session.js";
import { searchLanguage } from "../views/language.js";
import { PICTURE } from "./pictures.js";

const PAGE = 40;
const LARGEST_PAGE = 200;
const MOST_PAGES_TO_A_PLACE = 10;
export const ARTICLE = `id title: headline hasTitle link author description @include(if: $withText) audioUrl commentLink publishedAt createdAt
  read starred tags notes { ${NOTE} } feedTitle feed { id title iconUrl } thumbnail @include(if: $withText) { ${PICTURE} }
  matches(query: $query, wordForms: $wordForms) @include(if: $isSearch) { headline excerpt }
  copies @include(if: $copies) { id read feedTitle feed { id title iconUrl } }`;
export const SEARCH = `$isSearch: Boolean = false, $query: String = "", $wordForms: String`;
const LIST = `query(${SEARCH}, $filter: ArticleFilter, $order: ArticleOrder!, $after: String, $copies: Boolean!, $withText: Boolean = true, $isView: Boolean!) {
  server { now } views @include(if: $isView) { id query }
  articles(filter: $filter, order: $order, first: ${PAGE}, after: $after) { nodes { ${ARTICLE} } pageInfo { hasNextPage endCursor stoppedAt } } }`;
const BY_ID = `query(${SEARCH}, $ids: [ID!], $copies: Boolean!, $withText: Boolean = true) { articles(filter: { ids: $ids }, first: ${LARGEST_PAGE}) { nodes { ${ARTICLE} } } }`;
const MARKS = `query($ids: [ID!]) { articles(filter: { ids: $ids }, first: ${LARGEST_PAGE}) { nodes { id read starred tags notes { ${NOTE} } } } }`;
const NEWEST = `query($filter: ArticleFilter) { articles(filter: $filter, first: 100) { nodes { id publishedAt createdAt } pageInfo { hasNextPage } } }`;

/** The date that lists go by. */
export function dateOf({ publishedAt, createdAt }) {
  return publishedAt && new Date(publishedAt) < new Date(createdAt) ? publishedAt : createdAt;
}

export class Timeline {
  articles = [];
  hasMore = true;
  order = preferences.oldestFirst ? "OLDEST" : "NEWEST";
  /** The server's time before the first page was read, as text: a Date would cut its microseconds. */
  loadedAt = null;
  /** For a view's list, the query that its first page was read by. */
  viewQuery;
  /** The date that a search for a pattern had reached, if it stopped short of a full page. */
  stoppedAt = null;
  #byId = new Map();
  #copies = session.user.foldCopies;
  #after = null;
  #loading = null;
  #saved;

  /** With what `save` once gave, it starts as that list, though its articles no longer match. */
  constructor({ show, feed, folder, view, tag, q }, signal, saved) {
    this.signal = signal;
    this.filter = { feedIds: feed ? [feed] : null, underFolder: folder || null, viewId: view || null, tag: tag || null, query: q || null };
    if (q) this.filter.wordForms = searchLanguage();
    // A star or a tag is on one copy, and a feed holds only one.
    this.filter.fold = this.#copies && !feed && !tag && show !== "starred";
    if (show === "starred") this.filter.starred = true;
    else if (show !== "all") this.filter.read = false;
    // Said outright, since the filter is also used with IDs, for which the server would not hide them.
    if (this.filter.read === false && !(feed || folder || view || tag || q)) this.filter.withHidden = false;
    this.isRestored = saved?.ids.length > 0 && saved.order === this.order && saved.fold === this.filter.fold;
    this.#saved = saved;
  }

  save() {
    const { order, hasMore, loadedAt, viewQuery } = this;
    return { ids: [...this.#byId.keys()], order, hasMore, loadedAt, viewQuery, fold: this.filter.fold, after: this.#after };
  }

  withId(id) {
    return this.#byId.get(id);
  }

  loadMore() {
    this.#loading ??= (this.isRestored && !this.loadedAt ? this.#restore() : this.#loadPage()).finally(() => (this.#loading = null));
    return this.#loading;
  }

  async #loadPage() {
    if (!this.loadedAt) await sendMarks(); // they decide what is unread or starred
    const variables = { filter: this.filter, order: this.order, after: this.#after, isView: Boolean(this.filter.viewId) };
    const data = await this.#ask(LIST, variables).catch((error) => {
      if (!this.filter.viewId || error.code !== "NOT_FOUND") throw error;
    });
    if (!data) return void (this.hasMore = false);
    const { nodes, pageInfo } = data.articles;
    this.loadedAt ??= data.server.now;
    this.viewQuery ??= this.#queryAmong(data.views);
    this.append(nodes);
    [this.hasMore, this.#after, this.stoppedAt] = [pageInfo.hasNextPage, pageInfo.endCursor, pageInfo.stoppedAt];
  }

  async #restore() {
    await sendMarks();
    const { ids, hasMore, loadedAt, viewQuery, after } = this.#saved;
    const found = new Map((await this.byIds(ids)).map((article) => [article.id, article]));
    this.append(ids.map((id) => found.get(id)).filter(Boolean));
    [this.hasMore, this.loadedAt, this.viewQuery, this.#after] = [hasMore, loadedAt, viewQuery, after];
  }

  #queryAmong(views) {
    return views?.find(({ id }) => id === this.filter.viewId)?.query;
  }

  /** Whether this is the list of a view that has been given another query since. */
  async isOutdated() {
    if (!this.filter.viewId) return false;
    const { views } = await request("{ views { id query } }", {}, { signal: this.signal, waits: false });
    return this.#queryAmong(views) !== this.viewQuery;
  }

  append(articles) {
    // An article whose date was edited can turn up on two pages.
    for (const article of withUnsentMarks(articles.filter(({ id }) => !this.#byId.has(id)))) {
      this.articles.push(article);
      this.#byId.set(article.id, article);
    }
  }

  #ask(query, variables) {
    const search = { isSearch: Boolean(this.filter.query), query: this.filter.query ?? "", wordForms: this.filter.wordForms };
    return request(query, { copies: this.#copies, ...search, ...variables }, { signal: this.signal, fromCopy: [LIST, BY_ID].includes(query) && "articles" });
  }

  /** Articles as a list has them, in any order. With `withText` false, they lack their descriptions. */
  byIds(ids, variables) {
    return this.#askById(BY_ID, ids, variables);
  }

  async #askById(query, ids, variables) {
    const pages = await Promise.all(inChunks(ids, LARGEST_PAGE).map((some) => this.#ask(query, { ids: some, ...variables })));
    return pages.flatMap(({ articles }) => articles.nodes);
  }

  /** One that is not in the list. Undefined if the server has none. */
  async fetch(id) {
    return withUnsentMarks(await this.byIds([id]))[0];
  }

  /** The marks, tags and notes of the listed articles, as they are now. */
  async currentMarks() {
    return withUnsentMarks(await this.#askById(MARKS, [...this.#byId.keys()]));
  }

  /** The articles, `among` these IDs or any, that match and have come too late to be listed. */
  async newcomers(among) {
    const { nodes, pageInfo } = (await this.#ask(NEWEST, { filter: { ...this.filter, ids: among } })).articles;
    const isPassed = (article) => !this.hasMore || (this.articles.length > 0 && this.#comesAfter(this.articles.at(-1), article));
    const isLate = (article) => new Date(article.createdAt) > new Date(this.loadedAt) || isPassed(article);
    const late = nodes.filter((article) => !this.#byId.has(article.id) && isLate(article));
    return { ids: late.map(({ id }) => id), hasMore: pageInfo.hasNextPage && late.includes(nodes.at(-1)) };
  }

  #comesAfter(article, other) {
    const isOlder = (new Date(dateOf(other)) - new Date(dateOf(article)) || other.id - article.id) > 0;
    return isOlder === (this.order === "NEWEST");
  }

  /**
   * The listed article after `from`, or before it if `by` is -1. One that was opened by a link may be
   * on a later page, or read and so not listed: then its date gives its place.
   */
  async beside(from, by, loadMore) {
    const place = () => {
      const at = from ? this.articles.indexOf(this.withId(from.id) ?? this.storyOf(from)[0]) : -1;
      if (at >= 0 || !from) return at + by;
      const next = this.articles.findIndex((article) => this.#comesAfter(article, from));
      return next < 0 && this.hasMore ? Infinity : (next < 0 ? this.articles.length : next) - (by < 0);
    };
    for (let pages = 0; pages < MOST_PAGES_TO_A_PLACE && this.hasMore && place() >= this.articles.length; pages++) {
      const known = this.articles.length;
      await loadMore();
      if (this.articles.length === known) break;
    }
    return this.articles[place()];
  }

  /** The listed articles that tell the same story as this one, which may be among them. */
  storyOf(article) {
    return [article, ...(article.copies ?? [])].map(({ id }) => this.withId(id)).filter(Boolean);
  }
}
