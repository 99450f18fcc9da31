// The notes that were written, edited or removed offline, kept in the browser until offline/notes.js sends them.
// Each has one entry, `{ id, noteId, articleId, quote, before, text, createdAt }`. `noteId` is the server's,
// if it is known. `before` is the text that the server has or is first given, and a null `text` removes the note.
import { ApiError } from "../api/client.js";
import { ownName, session } from "./session.js";

const PREFIX = ownName("note.");
const LONGEST = 10_000;

/** What was typed and neither saved nor cancelled. It outlasts its dialog, which an ended sign-in closes. */
export const drafts = new Map();

function keys() {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  } catch {
    return [];
  }
}

function prefixOf(user) {
  return `${PREFIX}${user.id}.`;
}

/** Oldest first. */
export function unsentNotes() {
  const own = keys().filter((key) => key.startsWith(prefixOf(session.user)));
  return own.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean).sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}

export function unsentNote(id) {
  return unsentNotes().find((entry) => entry.id === id || entry.noteId === id);
}

export function storeNote(entry) {
  try {
    localStorage.setItem(prefixOf(session.user) + entry.id, JSON.stringify(entry));
  } catch {
    throw new ApiError("You are offline, and this device has no room to keep the note.", { code: "UNAVAILABLE" });
  }
}

export function dropNote({ id }) {
  localStorage.removeItem(prefixOf(session.user) + id);
}

export function dropNotesExceptOf(user) {
  for (const key of keys()) if (!user || !key.startsWith(prefixOf(user))) localStorage.removeItem(key);
}

/**
 * Gives `note` this `text` by `send`, or offline queues that. A null text removes the note, and a note
 * with no ID is new. Resolves, as `send` must, to the article's notes.
 */
export async function sentOrQueued(send, article, note, text) {
  const isWaiting = note.id && (unsentNote(note.id) || !isServers(note.id));
  try {
    if (!isWaiting) return await send(text);
  } catch (error) {
    if (!error.isOffline) throw error;
  }
  return queueNote(article, note, text);
}

function isServers(id) {
  return /^\d+$/.test(id);
}

function queueNote(article, { id, quote = null, text: before, createdAt = new Date().toISOString() }, text) {
  // The server's own checks would come too late for the user to mend the note.
  const longest = Math.max(...[quote, text].map((part) => [...(part ?? "").trim()].length));
  if (longest > LONGEST) throw new ApiError(`A note or passage can have ${LONGEST.toLocaleString()} characters, and this has ${longest.toLocaleString()}.`, { code: "BAD_INPUT" });
  if (text !== null && !longest) throw new ApiError("text must not be blank in a note that has no quote.", { code: "BAD_INPUT", field: "text" });
  const fresh = { id: id ?? crypto.randomUUID(), noteId: isServers(id) ? id : null, articleId: article.id, quote, before: before ?? text, createdAt };
  storeNote({ ...((id && unsentNote(id)) || fresh), text, refusal: null });
  return withUnsentNotes([{ id: article.id, notes: article.notes }])[0].notes;
}

export function withUnsentNotes(articles) {
  for (const { id, noteId, articleId, quote, text, createdAt } of unsentNotes()) {
    for (const article of articles.filter((one) => one.id === articleId && one.notes)) {
      const at = article.notes.findIndex((note) => note.id === id || note.id === noteId);
      article.notes = article.notes.toSpliced(at < 0 ? Infinity : at, 1, ...(text === null ? [] : [{ id, quote, text, createdAt }]));
    }
  }
  return articles;
}
