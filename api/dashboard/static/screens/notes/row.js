// One note in a list, under its article or on the Notes screen.
import { h } from "../../ui/dom.js";
import { iconButton } from "../../ui/icons.js";
import { dotted, when } from "../../ui/wording.js";
import { editNote, removeNote } from "./writing.js";

export function noteRow(article, note, onSaved, isPassageGone = false) {
  return h("li.note",
    note.quote && h("blockquote.quote", { dir: "auto" }, note.quote),
    note.text && h("p.remark", { dir: "auto" }, note.text),
    h("div.note-foot",
      h("p.details", dotted(when(note.createdAt), isPassageGone && "This passage is no longer in the text")),
      iconButton("edit", "Edit note", { onclick: () => editNote(article, note, onSaved), "data-key": `edit note ${note.id}` }),
      iconButton("remove", "Remove note", { onclick: () => removeNote(article, note, onSaved), "data-key": `remove note ${note.id}` }),
    ),
  );
}
