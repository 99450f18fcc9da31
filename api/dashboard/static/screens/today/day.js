// A digest's topics in the order of the screen, as a list that the reader can step through.
import { request } from "../../api/client.js";
import { library } from "../../state/library.js";
import { sendMarks } from "../../state/marks.js";
import { Timeline } from "../reading/timeline.js";

const [MOST_PAGES, MOST_TOP] = [10, 12];
export const TOPICS = `query($id: ID!, $after: String) { summary(id: $id) { topics(first: 200, after: $after) {
  nodes { isTop reasons articles { id } passages { text articles { id } } } pageInfo { hasNextPage endCursor } } } }`;
const NO_FOLDER = "Other feeds";

export class Day extends Timeline {
  top = [];
  /** The other topics, as `[folder, topics]`. */
  rest = [];
  hasMore = false;

  constructor(signal) {
    super({ show: "all" }, signal);
  }

  get topics() {
    return [...this.top, ...this.rest.flatMap(([, topics]) => topics)];
  }

  get restArticles() {
    return this.rest.flatMap(([, topics]) => topics.flatMap(({ articles }) => articles));
  }

  async load(id) {
    await sendMarks();
    const found = [];
    for (let pages = 0, after = null; pages < MOST_PAGES && (after || !pages); pages++) {
      const { summary } = await request(TOPICS, { id, after }, { signal: this.signal, fromCopy: "topics" });
      found.push(...(summary?.topics.nodes ?? []));
      after = summary?.topics.pageInfo.hasNextPage && summary.topics.pageInfo.endCursor;
    }
    const idsOf = (topics) => topics.flatMap(({ articles }) => articles.map(({ id }) => id));
    const withText = found.filter(({ isTop }) => isTop).map(({ articles }) => articles[0].id);
    const parts = await Promise.all([this.byIds(withText), this.byIds(idsOf(found).filter((id) => !withText.includes(id)), { withText: false })]);
    const byId = new Map(parts.flat().map((article) => [article.id, article]));
    const present = (listed) => listed.map(({ id }) => byId.get(id)).filter(Boolean);
    const topics = found
      .map((topic) => ({ ...topic, articles: present(topic.articles), passages: topic.passages.map(({ text, articles }) => ({ text, articles: present(articles) })) }))
      .filter(({ articles }) => articles.length);
    // On a quiet day the model also writes of plain topics. Its text holds up none that has sunk, as after "Less".
    this.top = topics.filter(({ isTop, passages }, place) => isTop || (passages.length && place < MOST_TOP));
    this.rest = byFolder(topics.filter((topic) => !this.top.includes(topic)));
    this.append(this.topics.flatMap(({ articles }) => articles));
  }

  topicOf(article) {
    return article && this.topics.find(({ articles }) => articles.some(({ id }) => id === article.id));
  }
}

/** The folders in the sidebar's order. A topic goes by the feed of its best article. */
function byFolder(topics) {
  const groups = Map.groupBy(topics, ({ articles }) => library.feeds.get(articles[0].feed?.id)?.folders[0] ?? NO_FOLDER);
  return [...groups].sort(([a], [b]) => (a === NO_FOLDER) - (b === NO_FOLDER) || a.localeCompare(b));
}
