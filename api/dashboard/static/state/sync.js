// When the library is pulled: after an edit, when the stream has news, and else now and then.
import { connection } from "../api/connection.js";
import { isMoot } from "../ui/notices.js";
import { announce, library } from "./library.js";
import { listen } from "./listening.js";
import { sendMarks } from "./marks.js";
import { isAt, pull } from "./pulling.js";

const POLL_MS = { busy: 3000, visible: 20_000, hidden: 120_000 };
// However fast changes come, a tab rests ten times as long as its last pull took, within these bounds.
const [SHORTEST_REST_MS, LONGEST_REST_MS] = [1000, 20_000];

let signal, timer, queued;
let running = Promise.resolve();
let [isPulling, dueAt, restUntil] = [false, Infinity, 0];
/** Whether news came during the present pull that it may have missed. */
let isBehind = () => false;
let detailedIds = [];

export function keepInSync(untilLeft) {
  signal = untilLeft;
  library.addEventListener("sent", () => onChange(), { signal });
  document.addEventListener("visibilitychange", () => document.hidden || onChange(), { signal });
  addEventListener("online", () => onChange(), { signal });
  connection.addEventListener("change", sync, { signal });
  sync().then(() => untilLeft.aborted || listen(onChange, untilLeft));
}

/** Resolves once the library shows all that was done before the call. Never rejects. */
export async function sync() {
  await sendMarks();
  return pullNext();
}

/** Keeps the details of these feeds current too, in place of any others. */
export function detailFeeds(ids) {
  const hasNew = ids.some((id) => !detailedIds.includes(id));
  detailedIds = ids;
  if (hasNew) pullNext();
}

function onChange(cursor) {
  if (isPulling) isBehind = () => !cursor || !isAt(cursor);
  else if (!cursor || !isAt(cursor)) pullIn(0);
}

function pullIn(ms) {
  const at = Math.max(Date.now() + ms, restUntil);
  if (at >= dueAt) return;
  clearTimeout(timer);
  dueAt = at;
  if (at <= Date.now()) pullNext();
  else timer = setTimeout(pullNext, at - Date.now());
}

function pullNext() {
  queued ??= running = running.then(pullNow);
  return queued;
}

async function pullNow() {
  clearTimeout(timer);
  [queued, dueAt] = [null, Infinity];
  if (signal.aborted) return;
  [isPulling, isBehind] = [true, () => false];
  const started = Date.now();
  let isDone = true;
  try {
    isDone = await pull(detailedIds, signal);
    library.error = null;
  } catch (error) {
    if (isMoot(error)) return;
    if (!error.code) reportError(error);
    library.error = error;
  } finally {
    isPulling = false;
  }
  restUntil = Date.now() + Math.min(LONGEST_REST_MS, Math.max(SHORTEST_REST_MS, 10 * (Date.now() - started)));
  announce("loaded");
  pullIn(isDone && !isBehind() ? POLL_MS[pace()] : 0);
}

function pace() {
  if (document.hidden) return "hidden";
  const isBusy = (feed) => ["QUEUED", "FETCHING"].includes(feed?.activity) && !feed.waitsUntil;
  return detailedIds.some((id) => isBusy(library.feeds.get(id))) ? "busy" : "visible";
}
