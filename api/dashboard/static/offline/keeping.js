// Whether this device keeps a copy for reading offline, and when that is brought up to date.
import { answerOfflineBy } from "../api/client.js";
import { assumeOffline, connection } from "../api/connection.js";
import { fetched } from "../api/modules.js";
import { successive } from "../api/polling.js";
import { announce, library } from "../state/library.js";
import { prefer, preferences } from "../state/preferences.js";
import { ownName, session } from "../state/session.js";
import { answer, recallLibrary } from "./answers.js";
import { openCopy, read, wipeCopy } from "./copy.js";
import { canWorkOffline, dropFiles, isInstalledApp, keepFiles } from "./installing.js";
import { keepSendingNotes } from "./notes.js";
import { showConnection } from "./sign.js";

const [SHORTEST_REST_MS, REST_MS, LONGEST_REST_MS] = [1000, 30_000, 600_000];
const LIBRARY_AFTER_MS = 500;
const choices = new BroadcastChannel(ownName("offline"));

/** How the last update ended: `{ articles, bytes, isUnfinished }` or `{ error }`. The library's "copy" event tells of each. */
export let progress = null;
let restart = () => {};

function choiceKey() {
  return ownName(`offline.${session.user.id}`);
}

/** A tab downloads nothing unasked. An installed app does, until it is told not to. */
export function wantsCopy() {
  return canWorkOffline && (preferences[choiceKey()] ?? isInstalledApp());
}

export async function chooseCopy(isWanted) {
  prefer({ [choiceKey()]: isWanted });
  choices.postMessage({ [choiceKey()]: isWanted });
  restart();
  if (!isWanted) await Promise.all([wipeCopy(), dropFiles()]);
}

/** Before the first request. */
export async function startOffline() {
  const isFromWorker = document.documentElement.classList.contains("offline");
  connection.mayGoOffline = isFromWorker || Boolean(navigator.serviceWorker?.controller && (await read("user")));
  if (isFromWorker) assumeOffline();
  answerOfflineBy(answer);
  showConnection();
}

/** Takes the library from the copy, and resolves to its user. Without a copy, it resolves to nothing. */
export async function recalledUser() {
  const known = await read("user");
  if (!known || (session.user && session.user.id !== known.user.id) || !(await recallLibrary())) return null;
  session.server = known.server;
  return known.user;
}

/** For as long as the user is signed in. */
export function keepOffline(signal) {
  const nextSignal = successive(signal);
  restart = () => {
    const untilChanged = nextSignal();
    report(null);
    if (wantsCopy() && !signal.aborted) keepCopy(untilChanged).catch((error) => report({ error }));
    else if (connection.state === "online") connection.mayGoOffline = false;
  };
  restart();
  keepSendingNotes(signal);
}

function report(news) {
  progress = news;
  announce("copy");
}

async function keepCopy(signal) {
  const { MARKS, fill } = await fetched(import("./filling.js"));
  signal.throwIfAborted();
  const copy = await openCopy();
  let [isUpdating, hasFiles, hasNews, endedAt, rest] = [false, false, true, 0, 0];
  let timer, libraryTimer, savedLibrary;

  /** A write that fails is made up for by the next. */
  async function saveLibrary() {
    const { unread, feeds, folders, views, tags, isLoaded } = library;
    const state = { unread, feeds: [...feeds], folders, views, tags };
    const text = JSON.stringify([state, session]);
    if (!isLoaded || signal.aborted || text === savedLibrary) return;
    await Promise.all([copy.write("user", session), copy.write("library", state)]);
    savedLibrary = text;
  }

  function saveLibrarySoon() {
    clearTimeout(libraryTimer);
    libraryTimer = setTimeout(() => saveLibrary().catch((error) => report({ error })), LIBRARY_AFTER_MS);
  }

  /** Marks reach the copy at once, as the network may go before the next update. Each change is `{ id, ...marks }`. */
  function takeMarks(changes) {
    if (!changes.length) return;
    const patch = ({ articles }) => {
      for (const change of changes.filter(({ id }) => articles[id])) {
        for (const name of MARKS.filter((mark) => mark in change)) articles[change.id].marks[name] = change[name];
      }
    };
    copy.amend(patch).catch((error) => report({ error }));
  }

  function onSent({ detail: batch }) {
    takeMarks(batch.flatMap(({ articleId, copies = [], name, value }) => [articleId, ...copies.map(({ id }) => id)].map((id) => ({ id, [name]: value }))));
  }

  function onArticles({ detail: { changed } }) {
    hasNews ||= changed?.length !== 0;
    takeMarks(changed ?? []);
  }

  function updateWhenDue() {
    clearTimeout(timer);
    if (isUpdating || signal.aborted || !library.isLoaded || connection.state !== "online" || document.hidden) return;
    const wait = endedAt + (hasNews ? rest : LONGEST_REST_MS) - Date.now();
    if (wait > 0) timer = setTimeout(updateWhenDue, wait);
    else update();
  }

  async function update() {
    [isUpdating, hasNews] = [true, false];
    try {
      await saveLibrary();
      const [result] = await Promise.all([navigator.locks.request(ownName("filling"), { signal }, () => fill(copy, signal)), hasFiles || keepFiles()]);
      hasFiles = true;
      hasNews ||= result.isUnfinished;
      // What is left is soon taken up again, but a digest that never comes is asked for ever less often.
      rest = result.isUnfinished ? Math.min(REST_MS, progress?.isUnfinished && progress.bytes === result.bytes ? 2 * rest : SHORTEST_REST_MS) : REST_MS;
      if (!signal.aborted) report(result);
    } catch (error) {
      [hasNews, rest] = [true, error.isOffline ? 0 : REST_MS];
      if (!signal.aborted) report({ error });
    }
    [isUpdating, endedAt] = [false, Date.now()];
    updateWhenDue();
  }

  connection.mayGoOffline = true;
  library.addEventListener("sent", onSent, { signal });
  library.addEventListener("articles", onArticles, { signal });
  library.addEventListener("loaded", updateWhenDue, { signal });
  for (const name of ["loaded", "counts"]) library.addEventListener(name, saveLibrarySoon, { signal });
  await copy.write("user", session);
  updateWhenDue();
  if (isInstalledApp()) navigator.storage?.persist?.();
}

choices.onmessage = ({ data }) => {
  Object.assign(preferences, data);
  restart();
};
