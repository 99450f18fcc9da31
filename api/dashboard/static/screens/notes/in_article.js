// The open article's notes: their passages in its text, their list under it, and the offer to mark a selection.
import { h, redrawer } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { action, notify } from "../../ui/notices.js";
import { markPassages, selectedQuote } from "./passages.js";
import { noteRow } from "./row.js";
import { addNote, writeNote } from "./writing.js";

// A finger's tap on the offer can end the selection before it counts as a click.
const LINGER_MS = 400;

/** `onSaved` gets the article's notes after each change, and has to call `draw`. */
export function articleNotes(article, onSaved, signal) {
  const list = h("section.notes", { "aria-label": "Your notes" });
  const redraw = redrawer(list);
  let [prose, offered, timer, timesShown] = [null, "", null, 0];

  const mark = action(async (quote) => {
    if (!quote) return notify("Select a passage of the article first.");
    await addNote(article, { quote }, onSaved);
    if (!signal.aborted) getSelection().removeAllRanges();
    notify("Passage marked");
  });
  const write = (quote) => writeNote(article, quote, onSaved);
  const offer = h("div.offer", { role: "group", "aria-label": "Selected passage", hidden: true, onmousedown: (event) => event.preventDefault() },
    h("button.button.primary", { onclick: () => mark(offered) }, icon("edit"), "Mark"),
    h("button.button", { onclick: () => write(offered) }, icon("note"), "Mark with a note"),
  );

  function showOffer() {
    offered = selectedQuote(prose);
    offer.hidden = !offered;
  }

  function onSelectionChange() {
    clearTimeout(timer);
    if (getSelection().isCollapsed) timer = setTimeout(showOffer, LINGER_MS);
    else showOffer();
  }

  function draw() {
    const { notes } = article;
    redraw([notes, timesShown], () => {
      const gone = prose ? markPassages(prose, notes.map(({ quote }) => quote).filter(Boolean)) : [];
      return notes.length > 0 && [h("h3", "Your notes"), h("ul", notes.map((note) => noteRow(article, note, onSaved, gone.includes(note.quote))))];
    });
  }

  /** Takes the element with the article's text, each time that is drawn. */
  function showIn(text) {
    prose = text;
    timesShown++;
    draw();
  }

  document.addEventListener("selectionchange", onSelectionChange, { signal });
  return { list, offer, draw, showIn, mark: () => mark(selectedQuote(prose)), write: () => write(selectedQuote(prose)) };
}
