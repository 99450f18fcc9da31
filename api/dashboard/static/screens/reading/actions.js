// All that can be done with the open article. Its toolbar, its menu, its keys and the list of keys are
// built from this one list. ui/toolbar.js describes the fields; the functions get the article's pane.
import { webUrl } from "../../ui/dom.js";
import { deleteSavedPage } from "../saved/saving.js";
import { tagArticle } from "../views/tags.js";
import { showTextOptions } from "./options.js";
import { sendOn } from "./sending.js";

const link = ({ article }) => webUrl(article.link);
const commentLink = ({ article }) => webUrl(article.commentLink);

/** The keys of those that have `inList` also work while no article is open. They get only `{ reader }`. */
export const ARTICLE_ACTIONS = [
  { label: "Back to the list", short: "Back", icon: "back", key: "Escape", place: "always", inList: true, run: ({ reader }) => reader.close() },
  { label: "Previous article", icon: "up", key: "k", place: "wide", inList: true, repeats: true, run: ({ reader }) => reader.step(-1) },
  { label: "Next article", short: "Next", icon: "down", key: "j", place: "always", inList: true, repeats: true, run: ({ reader }) => reader.step(1) },
  { label: "Keep unread", short: "Unread", icon: "unread", key: "m", place: "always", isOn: ({ article }) => !article.read, run: ({ reader }) => reader.toggle("read") },
  { label: "Star", short: "Star", icon: "star", key: "s", place: "always", isOn: ({ article }) => article.starred, run: ({ reader }) => reader.toggle("starred") },
  { label: "Fetch the full text", icon: "fullText", key: "f", place: "wide", when: link, run: ({ contents }) => contents.fetchFullText() },
  { label: "Tag", icon: "tag", key: "t", place: "wide", run: ({ article, reader }) => tagArticle(article, (tags) => reader.take([{ id: article.id, tags }])) },
  { label: "Write a note", icon: "note", key: "c", place: "wide", run: ({ notes }) => notes.write() },
  { label: "Open the original", short: "Original", icon: "open", key: "o", place: "always", when: link, href: link },
  { label: "Mark the selected passage", key: "h", place: "nowhere", run: ({ notes }) => notes.mark() },
  { label: "Comments", icon: "comments", when: commentLink, href: commentLink },
  { label: "Share", icon: "share", when: (pane) => navigator.share && link(pane), run: ({ article }) => navigator.share({ title: article.title, url: article.link }) },
  { label: "Send to…", icon: "send", key: "w", run: ({ article }) => sendOn(article) },
  { label: "Text size", icon: "options", run: showTextOptions },
  { label: "Delete the saved page", icon: "remove", when: ({ isSaved }) => isSaved, run: ({ article }) => deleteSavedPage(article) },
];
