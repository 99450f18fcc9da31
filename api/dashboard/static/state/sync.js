// Keeps the library current: once a minute, and sooner after the user has changed something.
import { poll, successive } from "../api/polling.js";
import { complain } from "../ui/notices.js";
import { announce, library, preload, reload } from "./library.js";
import { sendMarks } from "./marks.js";
import { waiting } from "./outbox.js";
import { session } from "./session.js";
import { toggled } from "./toggles.js";

const CALM_MS = 60_000;
const RECOUNT_MS = 10_000;
let nextSignal;
let recount = null;
let recountedAt = 0;

export function keepInSync(signal) {
  nextSignal = successive(signal);
  preload(toggled("folders"));
  library.addEventListener("sent", () => recountSoon(signal), { signal });
  sync();
}

/** Only the server knows all that a mark does to the counts of views and of folded stories. */
function recountSoon(signal) {
  if (!library.views.length && !session.user.foldCopies) return;
  const wait = Math.max(0, Math.min(RECOUNT_MS, recountedAt + RECOUNT_MS - Date.now()));
  recount ??= setTimeout(() => {
    [recount, recountedAt] = [null, Date.now()];
    reload(waiting, signal).catch(() => {}); // the next round tries again
  }, wait);
}

/** With `expectArticles`, it looks again soon, as the worker is about to fetch. */
export async function sync({ expectArticles = false } = {}) {
  const signal = nextSignal();
  const once = async () => {
    await sendMarks();
    clearTimeout(recount);
    recount = null;
    await reload(waiting, signal);
  };
  poll(once, signal, { first: expectArticles ? 4000 : CALM_MS, longest: CALM_MS });
  await once().catch(complain);
}

export function feedsEdited(options) {
  announce("edited");
  return sync(options);
}
