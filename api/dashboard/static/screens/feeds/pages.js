// Numbered pages of feeds, over an API that pages by cursor.
import { request } from "../../api/client.js";
import { FEED } from "./row.js";

export const PAGE = 20;
export const STATUSES = {
  all: null,
  working: ["OK"],
  pending: ["PENDING"],
  error: ["FAILING", "BROKEN", "BLOCKED"],
};
const TOTALS = Object.entries(STATUSES).map(([name, statuses]) =>
  `${name}: feeds(first: 1, filter: { search: $search, status: ${statuses && `[${statuses}]`} }) { totalCount }`,
);
const LIST = `query($search: String, $status: [FeedStatus!], $after: String) { ${TOTALS.join(" ")}
  feeds(filter: { search: $search, status: $status }, first: ${PAGE}, after: $after) {
    nodes { ${FEED} } pageInfo { hasNextPage endCursor } } }`;
const CURSORS = `query($search: String, $status: [FeedStatus!], $after: String) {
  feeds(filter: { search: $search, status: $status }, first: 200, after: $after) { edges { cursor } } }`;

/** Gives a function that loads page `number`, or the last one if there are fewer. */
export function feedPages(search, status) {
  const filter = { search, status: STATUSES[status] };
  const starts = [null];

  async function walkTo(number, signal) {
    while (starts.length < number) {
      const known = starts.length;
      const { edges } = (await request(CURSORS, { ...filter, after: starts.at(-1) }, { signal })).feeds;
      for (let n = PAGE; n <= edges.length; n += PAGE) starts[known - 1 + n / PAGE] = edges[n - 1].cursor;
      if (edges.length < 200) break;
    }
    return Math.min(number, starts.length);
  }

  return async function load(wanted, signal) {
    const number = await walkTo(wanted, signal);
    const { feeds, ...totals } = await request(LIST, { ...filter, after: starts[number - 1] }, { signal });
    if (!feeds.nodes.length && number > 1) return load(number - 1, signal);
    starts.length = number;
    if (feeds.pageInfo.hasNextPage) starts.push(feeds.pageInfo.endCursor);
    return { number, totals, feeds: feeds.nodes, hasNext: feeds.pageInfo.hasNextPage };
  };
}
