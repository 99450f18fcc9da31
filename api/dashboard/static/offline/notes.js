// Sends the notes that wait in state/unsent_notes.js. The server adds the same note only once, so any step may be repeated.
import { request } from "../api/client.js";
import { NOTE, announce, library } from "../state/library.js";
import { ownName } from "../state/session.js";
import { dropNote, storeNote, unsentNote, unsentNotes, withUnsentNotes } from "../state/unsent_notes.js";
import { confirmFirst } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { notify } from "../ui/notices.js";

const ADD = "mutation($id: ID!, $quote: String, $text: String) { addNote(articleId: $id, quote: $quote, text: $text) { id text } }";
const UPDATE = "mutation($id: ID!, $text: String!) { updateNote(id: $id, text: $text) { id text } }";
const REMOVE = "mutation($id: ID!) { removeNote(id: $id) }";
const PRESENT = `query($id: ID!) { article(id: $id) { id notes { ${NOTE} } } }`;
const FOR_GOOD = ["BAD_INPUT", "CONFLICT", "NOT_FOUND"];

/** The IDs of the refused notes that this page has told of. */
const told = new Set();

export function keepSendingNotes(signal) {
  library.addEventListener("loaded", () => library.error || sendNotes(), { signal });
}

/** One tab at a time. What fails for now stays for the next call. */
export async function sendNotes() {
  if (!unsentNotes().length) return;
  await navigator.locks.request(ownName("notes"), async () => {
    for (const { id } of unsentNotes().filter(({ refusal }) => !refusal)) {
      try {
        await send(id);
      } catch (error) {
        if (!error.code) throw error;
        if (!FOR_GOOD.includes(error.code)) return;
        if (unsentNote(id)) storeNote({ ...unsentNote(id), refusal: error.code === "NOT_FOUND" ? "Its article is no longer on the server." : error.message });
      }
    }
  });
  const refused = unsentNotes().find(({ id, refusal }) => refusal && !told.has(id));
  if (refused) tellOf(refused);
}

/** Each step reads the entry afresh, as the user may change the note meanwhile. */
async function send(id) {
  for (let entry = unsentNote(id); entry; entry = unsentNote(id)) {
    const { article } = await request(PRESENT, { id: entry.articleId }, { waits: false });
    const saved = await step(entry, article?.notes ?? []);
    const latest = unsentNote(id);
    if (!latest) return;
    if (saved) storeNote({ ...latest, noteId: saved.id, before: saved.text, text: latest.text === saved.given ? saved.text : latest.text });
    else if (latest.text === entry.text) {
      dropNote(entry);
      if (article) announce("articles", { changed: withUnsentNotes([article]), newIds: [] });
    }
  }
}

/** Makes the next change that the server's `notes` lack, and resolves to the note as saved. Resolves to null if none is lacking. */
async function step({ noteId, articleId, quote, before, text }, notes) {
  const add = async (given) => ({ given, ...(await request(ADD, { id: articleId, quote, text: given })).addNote });
  const theirs = notes.find(({ id }) => id === noteId);
  // A first try may have reached the server unanswered. Sending the same words finds that note.
  if (!noteId && (text !== null || notes.length)) return add(before);
  if (theirs ? theirs.text === text : text === null) return null;
  // Words that were changed elsewhere meanwhile are neither replaced nor removed: both texts stay.
  if (theirs?.text !== before) return text === null ? null : add(text);
  if (text !== null) return { given: text, ...(await request(UPDATE, { id: noteId, text })).updateNote };
  await request(REMOVE, { id: noteId });
  return { id: noteId, text: before };
}

/** The note stays on the device until the user discards it. */
function tellOf(entry) {
  told.add(entry.id);
  const fields = [entry.quote && h("blockquote.quote", { dir: "auto" }, entry.quote), h("p.remark", { dir: "auto" }, entry.text)];
  const show = () => confirmFirst({ title: "A note was not saved", text: `${entry.refusal} Copy what you want to keep.`, fields, label: "Discard", submit: () => dropNote(entry) });
  notify("A note that you wrote offline could not be saved.", { label: "Show", run: show });
}
