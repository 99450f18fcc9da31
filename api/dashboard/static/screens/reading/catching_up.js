// Mark all read, and taking it back.
import { inChunks } from "../../api/chunks.js";
import { request } from "../../api/client.js";
import { sendMarks } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { action, notify } from "../../ui/notices.js";
import { count } from "../../ui/wording.js";

const MARK = "mutation($filter: ArticleFilter, $upTo: DateTime) { markAllReadWithIds(filter: $filter, upTo: $upTo) }";
const UNMARK = "mutation($ids: [ID!]!) { markArticles(ids: $ids, read: false) { id } }";
let last = null;

/** Leaves unread what arrived after the list was loaded. */
export async function markAllRead({ filter, loadedAt }, onUndone) {
  await sendMarks();
  const { markAllReadWithIds: ids } = await request(MARK, { filter, upTo: loadedAt });
  if (ids.length) last = { ids, onUndone };
  notify(`Marked ${count(ids.length, "article")} read.`, ids.length > 0 && { label: "Undo", run: undoMarkAllRead });
  sync();
}

export const undoMarkAllRead = action(async () => {
  if (!last) return notify("There is nothing to undo.");
  const { ids, onUndone } = last;
  notify("Undoing.");
  for (const some of inChunks(ids, 1000)) await request(UNMARK, { ids: some }, { waits: true });
  last = null;
  notify(`${count(ids.length, "article")} unread again.`);
  onUndone();
  sync();
});
