// Keeps the library current: once a minute, and sooner after the user has changed something.
import { poll, successive } from "../api/polling.js";
import { complain } from "../ui/notices.js";
import { announce, preload, reload } from "./library.js";
import { sendMarks, unsentCounts } from "./marks.js";
import { toggled } from "./toggles.js";

const CALM_MS = 60_000;
let nextSignal;

export function keepInSync(signal) {
  nextSignal = successive(signal);
  preload(toggled("folders"));
  sync();
}

/** With `expectArticles`, it looks again soon, as the worker is about to fetch. */
export async function sync({ expectArticles = false } = {}) {
  const signal = nextSignal();
  const once = async () => {
    await sendMarks();
    await reload(unsentCounts, signal);
  };
  poll(once, signal, { first: expectArticles ? 4000 : CALM_MS, longest: CALM_MS });
  await once().catch(complain);
}

export function feedsEdited(options) {
  announce("edited");
  return sync(options);
}
