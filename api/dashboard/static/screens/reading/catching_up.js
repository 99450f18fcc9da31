// Mark all read, and taking it back.
import { inChunks } from "../../api/chunks.js";
import { request } from "../../api/client.js";
import { afterMarks, mark } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { notify } from "../../ui/notices.js";
import { offerUndo } from "../../ui/undo.js";
import { count } from "../../ui/wording.js";

const MARK = "mutation($filter: ArticleFilter, $upTo: DateTime) { markAllReadWithIds(filter: $filter, upTo: $upTo) }";
const UNMARK = "mutation($ids: [ID!]!) { markArticles(ids: $ids, read: false) { id } }";

/** Leaves unread what arrived after the list was loaded. */
export async function markAllRead({ filter, loadedAt }, onUndone) {
  const { markAllReadWithIds: ids } = await afterMarks(() => request(MARK, { filter, upTo: loadedAt }));
  report(ids, onUndone);
}

/** Resolves to the IDs of those of the articles that were unread. */
export async function markRead(articleIds, onUndone) {
  const ids = [];
  try {
    for (const some of inChunks(articleIds, 1000)) ids.push(...(await afterMarks(() => request(MARK, { filter: { ids: some } }))).markAllReadWithIds);
  } finally {
    report(ids, onUndone);
  }
  return ids;
}

/** Like `markRead`, but through the outbox, for when there is no network. `show` gets each `{ id, read }`. */
export function markReadLater(articles, show) {
  const unread = articles.filter(({ read }) => !read);
  function markAs(read) {
    for (const article of unread) mark(article, "read", read);
    show(unread.map(({ id }) => ({ id, read })));
  }
  markAs(true);
  offerUndo(`Marked ${count(unread.length, "article")} read.`, async () => {
    markAs(false);
    return `${count(unread.length, "article")} unread again.`;
  });
}

function report(ids, onUndone) {
  async function takeBack() {
    for (const some of inChunks(ids, 1000)) await request(UNMARK, { ids: some }, { waits: true });
    onUndone();
    sync();
    return `${count(ids.length, "article")} unread again.`;
  }
  const text = `Marked ${count(ids.length, "article")} read.`;
  if (ids.length) offerUndo(text, takeBack);
  else notify(text);
  sync();
}
