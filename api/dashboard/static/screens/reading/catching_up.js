// Mark all read, and taking it back.
import { inChunks } from "../../api/chunks.js";
import { request } from "../../api/client.js";
import { sleep } from "../../api/polling.js";
import { afterMarks } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { action, isMoot, notify } from "../../ui/notices.js";
import { count } from "../../ui/wording.js";

const MARK = "mutation($filter: ArticleFilter, $upTo: DateTime) { markAllReadWithIds(filter: $filter, upTo: $upTo) }";
const UNMARK = "mutation($ids: [ID!]!) { markArticles(ids: $ids, read: false) { id } }";
/** A press that comes sooner than this after the result is shown is taken for a slip of the hand. */
export const SETTLING_MS = 1000;
/** What can be undone, the latest last. */
const done = [];

/** Leaves unread what arrived after the list was loaded. */
export async function markAllRead({ filter, loadedAt }, onUndone) {
  const { markAllReadWithIds: ids } = await afterMarks(() => request(MARK, { filter, upTo: loadedAt }));
  offerUndo(ids, onUndone);
}

/** Resolves to the IDs of those of the articles that were unread. */
export async function markRead(articleIds, onUndone) {
  const ids = [];
  try {
    for (const some of inChunks(articleIds, 1000)) ids.push(...(await afterMarks(() => request(MARK, { filter: { ids: some } }))).markAllReadWithIds);
  } finally {
    offerUndo(ids, onUndone);
  }
  return ids;
}

function offerUndo(ids, onUndone) {
  if (ids.length) done.push({ ids, onUndone });
  notify(`Marked ${count(ids.length, "article")} read.`, ids.length > 0 && UNDO);
  sync();
}

export const undoMarkAllRead = action(async () => {
  const latest = done.at(-1);
  if (!latest) return notify("There is nothing to undo.");
  notify("Undoing.");
  try {
    for (const some of inChunks(latest.ids, 1000)) await request(UNMARK, { ids: some }, { waits: true });
  } catch (error) {
    if (!isMoot(error)) notify(error.message, UNDO);
    return;
  }
  done.splice(done.indexOf(latest), 1);
  notify(`${count(latest.ids.length, "article")} unread again.`);
  latest.onUndone();
  sync();
  if (done.length) await sleep(SETTLING_MS);
});

const UNDO = { label: "Undo", run: undoMarkAllRead };
