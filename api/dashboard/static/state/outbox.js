// The marks and playing positions that the server lacks, kept in the browser so that they outlive the tab.
// Each is written once, under a key of its own, so tabs cannot overwrite each other's.
import { OWN_PATH, ownName, session } from "./session.js";

const RECEIPT = /(?:^|; )feedloom_receipt=(\w+)/;

/** By ID, those that storage refused. They last as long as the tab. */
const inMemory = new Map();
const listeners = new Set();

function prefix() {
  return ownName(`outbox.${session.user.id}.`);
}

/** Release 1.1.0 stored its marks under one name, whatever the path. They are sent with the rest. */
function prefixes() {
  return [prefix(), `feedloom.mark.${session.user.id}.`];
}

/** The user's marks from every tab, oldest first: `{ id, at, articleId, feed, copies, viewId, name, value }`. */
export function waiting() {
  if (!session.user) return [];
  const marks = [...stored(), ...inMemory.values()].sort((a, b) => a.at - b.at);
  // A tab that closed while sending never saw the answer, but the answer left a cookie.
  const received = receipt();
  remove(marks.splice(0, marks.findIndex(({ id }) => id === received) + 1));
  return marks;
}

function receipt() {
  return document.cookie.match(RECEIPT)?.[1];
}

/** The browser's cache gives a picture only to the cookies that fetched it, so a receipt must not outlast its use. */
function dropReceiptOf(marks) {
  const received = marks.length && receipt();
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
  if (marks.some(({ id }) => id === received)) document.cookie = `feedloom_receipt=; Max-Age=0; Path=${OWN_PATH}/`;
}

/** Whether a reload would lose marks. */
export function hasUnstored() {
  return inMemory.size > 0;
}

function stored() {
  try {
    const keys = Object.keys(localStorage).filter((key) => prefixes().some((start) => key.startsWith(start)));
    return keys.map((key) => parse(localStorage.getItem(key))).filter(Boolean);
  } catch {
    return [];
  }
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

export function add(change) {
  const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  // Later than all that wait, even if the clock has been put back.
  const mark = { ...change, id, at: Math.max(Date.now(), (waiting().at(-1)?.at ?? 0) + 1) };
  try {
    localStorage.setItem(prefix() + id, JSON.stringify(mark));
  } catch {
    inMemory.set(id, mark);
  }
  for (const listener of listeners) listener(mark);
}

export function remove(marks) {
  for (const { id } of marks) {
    try {
      if (!inMemory.delete(id)) for (const start of prefixes()) localStorage.removeItem(start + id);
    } catch {}
  }
  dropReceiptOf(marks);
}

/** Calls `listener` with each mark that any tab adds, until the function that it returns is called. */
export function watch(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** The headers that ask the server to leave a receipt for `batch`, the oldest of those waiting. */
export function askForReceipt(batch) {
  return { "Feedloom-Receipt": batch.at(-1).id };
}

addEventListener("storage", ({ key, newValue }) => {
  const mark = session.user && key?.startsWith(prefix()) && parse(newValue);
  if (mark) for (const listener of listeners) listener(mark);
});
