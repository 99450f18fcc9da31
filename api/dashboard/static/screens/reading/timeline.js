// The articles of one list, a page at a time, and their bodies a few ahead of the reader.
import { request } from "../../api/client.js";
import { sendMarks, withUnsentMarks } from "../../state/marks.js";
import { session } from "../../state/session.js";

const PAGE = 40;
const MOST_PAGES_TO_A_PLACE = 10;
const BODIES_AT_ONCE = 15;
const BODIES_AHEAD = 4;
const ARTICLE = `id title: headline hasTitle link author description imageUrl audioUrl commentLink publishedAt createdAt
  read starred tags feedTitle feed { id title iconUrl imageUrl folders }
  copies @include(if: $copies) { id read feedTitle feed { id title iconUrl folders } }`;
export const BODY = "keptHtml categories playedSeconds fullText { status error } enclosures { url mimeType sizeBytes durationSeconds }";
const LIST = `query($filter: ArticleFilter, $after: String, $feed: ID!, $withFeed: Boolean!, $view: ID!, $withView: Boolean!, $copies: Boolean!) {
  server { now }
  articles(filter: $filter, first: ${PAGE}, after: $after) { nodes { ${ARTICLE} } pageInfo { hasNextPage endCursor } }
  feed(id: $feed) @include(if: $withFeed) { id title status error { message } }
  view(id: $view) @include(if: $withView) { name query } }`;
const BODIES = `query($ids: [ID!]) { articles(filter: { ids: $ids }, first: ${BODIES_AT_ONCE}) { nodes { id ${BODY} } } }`;

/** The date that lists go by. */
export function dateOf({ publishedAt, createdAt }) {
  return publishedAt && new Date(publishedAt) < new Date(createdAt) ? publishedAt : createdAt;
}

function comesAfter(article, other) {
  return (new Date(dateOf(other)) - new Date(dateOf(article)) || other.id - article.id) > 0;
}

export class Timeline {
  articles = [];
  hasMore = true;
  /** Undefined until loaded and outside a feed's list; null if there is no such feed. */
  feed;
  /** Likewise. */
  view;
  #copies = session.user.foldCopies;
  #after = null;
  #loading = null;
  /** The server's time before the first page was read, as text: a Date would cut its microseconds. */
  #loadedAt = null;
  #bodies = new Map();

  constructor({ show, feed, folder, view, tag, q }, signal) {
    this.signal = signal;
    this.filter = { feedIds: feed ? [feed] : null, underFolder: folder || null, viewId: view || null, tag: tag || null, query: q || null };
    // A star or a tag is on one copy, and a feed holds only one.
    this.filter.fold = this.#copies && !feed && !tag && show !== "starred";
    if (show === "starred") this.filter.starred = true;
    else if (show !== "all") this.filter.read = false;
  }

  loadMore() {
    this.#loading ??= this.#loadPage().finally(() => (this.#loading = null));
    return this.#loading;
  }

  async #loadPage() {
    const isFirst = !this.#loadedAt;
    if (isFirst) await sendMarks(); // they decide what is unread or starred
    const [feed = ""] = this.filter.feedIds ?? [];
    const view = this.filter.viewId ?? "";
    const scope = { feed, withFeed: isFirst && feed !== "", view, withView: isFirst && view !== "" };
    const variables = { filter: this.filter, after: this.#after, copies: this.#copies, ...scope };
    const data = await request(LIST, variables, { signal: this.signal }).catch((error) => {
      if (!view || error.code !== "NOT_FOUND") throw error;
    });
    if (!data) return void Object.assign(this, { view: null, hasMore: false });
    const { nodes, pageInfo } = data.articles;
    if (isFirst) [this.#loadedAt, this.feed, this.view] = [data.server.now, data.feed, data.view];
    // An article whose date was edited can turn up on two pages.
    const known = new Set(this.articles.map(({ id }) => id));
    this.articles.push(...withUnsentMarks(nodes.filter(({ id }) => !known.has(id))));
    [this.hasMore, this.#after] = [pageInfo.hasNextPage, pageInfo.endCursor];
  }

  /** From the list if it is there. Null if the server has none. */
  async find(id) {
    const listed = this.articles.find((article) => article.id === id);
    if (listed) return listed;
    const query = `query($id: ID!, $copies: Boolean!) { article(id: $id) { ${ARTICLE} } }`;
    const { article } = await request(query, { id, copies: this.#copies }, { signal: this.signal });
    return article && withUnsentMarks([article])[0];
  }

  /**
   * The listed article after `from`, or before it if `by` is -1. After a reload `from` may be on a
   * later page, or read and so no longer listed: then its date gives its place.
   */
  async beside(from, by, loadMore) {
    const place = () => {
      const story = from ? this.storyOf(from) : [];
      const at = this.articles.indexOf(story.find(({ id }) => id === from.id) ?? story[0]);
      if (at >= 0 || !from) return at + by;
      const next = this.articles.findIndex((article) => comesAfter(article, from));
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
    const ids = [article, ...(article.copies ?? [])].map(({ id }) => id);
    return this.articles.filter(({ id }) => ids.includes(id));
  }

  /** Resolves to undefined if the article has been pruned meanwhile. */
  bodyOf(article) {
    const at = this.articles.indexOf(article);
    const coming = at < 0 ? [article] : this.articles.slice(at);
    const isMissing = ({ id }) => !this.#bodies.has(id);
    if (coming.slice(0, BODIES_AHEAD).some(isMissing)) {
      const before = this.articles.slice(0, Math.max(at, 0)).reverse();
      const nearest = [...coming.slice(0, BODIES_AT_ONCE + BODIES_AHEAD), ...before];
      this.#loadBodies(nearest.filter(isMissing).slice(0, BODIES_AT_ONCE).map(({ id }) => id));
    }
    return this.#bodies.get(article.id).then((bodies) => bodies.get(article.id));
  }

  replaceBody(id, body) {
    this.#bodies.set(id, Promise.resolve(new Map([[id, body]])));
  }

  forgetBody(id) {
    this.#bodies.delete(id);
  }

  #loadBodies(ids) {
    const asked = request(BODIES, { ids }, { signal: this.signal });
    const bodies = asked.then(({ articles }) => new Map(articles.nodes.map((body) => [body.id, body])));
    for (const id of ids) this.#bodies.set(id, bodies);
    bodies.catch(() => ids.forEach((id) => this.#bodies.delete(id)));
  }

  /** Leaves unread what arrived after the list was loaded. Resolves to how many changed. */
  async markAllRead() {
    await sendMarks();
    const mutation = "mutation($filter: ArticleFilter, $upTo: DateTime) { markAllRead(filter: $filter, upTo: $upTo) }";
    return (await request(mutation, { filter: this.filter, upTo: this.#loadedAt })).markAllRead;
  }
}
