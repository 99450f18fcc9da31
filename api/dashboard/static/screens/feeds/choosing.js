// Which of the library's feeds the address asks for, and in which order.
import { route } from "../../shell/router.js";
import { isFailing, library } from "../../state/library.js";
import { MOST_DETAILED } from "../../state/pulling.js";
import { masked } from "../../ui/wording.js";

export const PAGE = MOST_DETAILED;
export const STATUSES = {
  all: () => true,
  working: ({ status, paused }) => status === "OK" && !paused,
  pending: ({ status, paused }) => status === "PENDING" && !paused,
  paused: ({ paused }) => paused,
  error: isFailing,
};
const lastArticle = ({ lastArticleAt }) => Date.parse(lastArticleAt) || 0;
export const SORTS = {
  name: ["By name", () => 0],
  quiet: ["Oldest last article", (a, b) => lastArticle(a) - lastArticle(b)],
  recent: ["Newest last article", (a, b) => lastArticle(b) - lastArticle(a)],
  unread: ["Most unread", (a, b) => b.unreadCount - a.unreadCount],
};

export function wanted() {
  const { q = "", status, sort, page } = route().params;
  return {
    q,
    status: Object.hasOwn(STATUSES, status) ? status : "all",
    sort: Object.hasOwn(SORTS, sort) ? sort : "name",
    number: Math.max(1, parseInt(page) || 1),
  };
}

/**
 * The `matching` feeds, those `shown` on page `number` (or the last), and the `totals` of each status.
 * The feeds of `keptIds` stay whatever their status has become.
 */
export function chosen(keptIds) {
  const { q, status, sort, number: asked } = wanted();
  const typed = folded(q);
  const found = [...library.feeds.values()].filter(({ title, url, folders }) => !q || folded([title, masked(url), ...folders].join("\n")).includes(typed));
  const matching = found.filter((feed) => STATUSES[status](feed) || keptIds.has(feed.id)).sort(SORTS[sort][1]);
  const number = Math.min(asked, Math.ceil(matching.length / PAGE) || 1);
  const totals = Object.entries(STATUSES).map(([name, isIn]) => [name, found.filter(isIn).length]);
  return { matching, shown: matching.slice((number - 1) * PAGE, number * PAGE), number, totals };
}

function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}
