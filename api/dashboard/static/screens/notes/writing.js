// Adding, editing and removing a note. Each takes `onSaved`, which gets the article's notes as they then are.
import { addingOnce, isSameText } from "../../api/adding.js";
import { request } from "../../api/client.js";
import { NOTE } from "../../state/library.js";
import { afterMarks } from "../../state/marks.js";
import { drafts, sentOrQueued } from "../../state/unsent_notes.js";
import { refuseConflicts } from "../../ui/conflicts.js";
import { cancelButton, confirmFirst, openDialog } from "../../ui/dialogs.js";
import { directionOf } from "../../ui/direction.js";
import { h } from "../../ui/dom.js";
import { field, form } from "../../ui/forms.js";

const ADD = `mutation($id: ID!, $quote: String, $text: String) { addNote(articleId: $id, quote: $quote, text: $text) { article { notes { ${NOTE} } } } }`;
const UPDATE = `mutation($id: ID!, $text: String!) { updateNote(id: $id, text: $text) { article { notes { ${NOTE} } } } }`;
const PRESENT = "query($id: ID!) { article(id: $id) { notes { id quote text } } }";

/** For each note that has yet to be saved, the function that adds it. */
const adders = new Map();

function noteAdder(id) {
  return addingOnce({
    add: async (content) => (await afterMarks(() => request(ADD, { id, ...content }))).addNote,
    async find({ quote, text }) {
      const { article } = await request(PRESENT, { id }, { waits: false });
      return article?.notes.findLast((note) => isSameText(note.quote, quote) && isSameText(note.text, text));
    },
    amend: async (note, { text = "" }) => (await request(UPDATE, { id: note.id, text })).updateNote,
  });
}

export async function addNote(article, { quote, text }, onSaved) {
  // Another passage, or its mark without words, is another note and no second try.
  const key = JSON.stringify([article.id, quote || "", text === undefined]);
  if (!adders.has(key)) adders.set(key, noteAdder(article.id));
  const send = async () => (await adders.get(key)({ quote, text })).article.notes;
  onSaved(await sentOrQueued(send, article, { quote }, text ?? ""));
  adders.delete(key);
}

export function writeNote(article, quote, onSaved) {
  const key = `article ${article.id}`;
  const draft = { text: "", ...drafts.get(key), ...(quote && { quote }) };
  noteDialog("New note", key, draft, (text) => addNote(article, { quote: draft.quote, text }, onSaved));
}

export function editNote(article, note, onSaved) {
  const [key, known] = [`note ${note.id}`, { text: note.text }];
  async function send(text) {
    const present = (await request(PRESENT, { id: article.id }, { waits: false })).article?.notes.find(({ id }) => id === note.id);
    if (present) refuseConflicts(known, present, { text });
    return (await request(UPDATE, { id: note.id, text })).updateNote.article.notes;
  }
  noteDialog("Edit note", key, drafts.get(key) ?? note, async (text) => onSaved(await sentOrQueued(send, article, note, text)));
}

function noteDialog(title, key, { quote, text }, save) {
  openDialog(title, ({ close }) => {
    function finish() {
      drafts.delete(key);
      close();
    }
    function oninput({ target }) {
      drafts.set(key, { quote, text: target.value });
      target.dir = directionOf(target.value);
    }
    const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form.requestSubmit();
    const remark = field("text", "Note", { tag: "textarea", rows: 5, dir: directionOf(text), autofocus: true, oninput, onkeydown, hint: "An article with a note is kept for good." });
    remark.querySelector("textarea").value = text;
    const submit = (values) => save(values.get("text")).then(finish);
    return form({ label: "Save", submit, beside: cancelButton(finish) }, quote && h("blockquote.quote", { dir: "auto", tabindex: 0 }, quote), remark);
  });
}

export function removeNote(article, note, onRemoved) {
  async function send() {
    // With its last note, an article of a removed feed needs its star to stay.
    await afterMarks(() => request("mutation($id: ID!) { removeNote(id: $id) }", { id: note.id }));
    return article.notes.filter(({ id }) => id !== note.id);
  }
  confirmFirst({
    title: "Remove this note?",
    text: ["This cannot be undone.", !article.feed && " The article's feed was removed, so the article goes too, unless a star, a tag or another note keeps it."],
    label: "Remove",
    submit: async () => onRemoved(await sentOrQueued(send, article, note, null)),
  });
}
