// Which article of the list is open, moving from one to the next, and marking them.
import { successive } from "../../api/polling.js";
import { closeLayer, isPlainClick, openLayer } from "../../shell/router.js";
import { isUnkept } from "../../state/library.js";
import { mark } from "../../state/marks.js";
import { fill, h } from "../../ui/dom.js";
import { complain, notify } from "../../ui/notices.js";
import { offerUndo } from "../../ui/undo.js";
import { ARTICLE_ACTIONS } from "./actions.js";
import { bodyCache } from "./bodies.js";
import { articleGestures } from "./gestures.js";
import { resizeText } from "./options.js";
import { articlePane, emptyPane } from "./pane.js";

export class Reader {
  element = h("div.pane", emptyPane());
  /** The pane, while an article is open. */
  open = null;
  #list;
  #bodies;
  #signal;
  #nextSignal;
  #onToggled;
  /** The article that steps start from: the open one, or the one that was. */
  #last = null;
  /** The articles that the user has made unread here, which neither a reload nor scrolling undoes. */
  #keptUnread = new Set();
  /** Resolves, once the steps that were asked for are made, to whether the last one got anywhere. */
  #stepping = Promise.resolve(true);
  #wantedId;

  constructor(onToggled, signal) {
    [this.#onToggled, this.#signal, this.#nextSignal] = [onToggled, signal, successive(signal)];
    articleGestures(this);
  }

  get timeline() {
    return this.#list.timeline;
  }

  /** Goes on in another list, once it is done `loading`. The open article stays as it is. */
  moveTo(list, loading) {
    this.#bodies = bodyCache(list.timeline.articles, this.#signal);
    [this.#list, this.#last, this.#stepping] = [list, this.open?.article, loading.then(() => true)];
  }

  save() {
    return { lastId: this.#last?.id, place: this.open?.scrolled(), keptUnread: [...this.#keptUnread] };
  }

  /** Once the list has loaded: shows the article of `id`, if any, and goes back to what `save` gave. */
  async resume(id, { lastId, place, keptUnread } = {}) {
    if (keptUnread) this.#keptUnread = new Set(keptUnread);
    this.#last ??= this.#list.timeline.withId(lastId);
    if (this.#last) this.#select();
    if (id) await this.show(id, { place: id === lastId ? place : undefined, scrollsList: !this.#list.timeline.isRestored });
  }

  /** As the address asks. Without an ID, it closes the article. */
  async show(id, { place, scrollsList = true } = {}) {
    this.#wantedId = id;
    if (id === this.open?.article.id) return;
    const { timeline } = this.#list;
    const article = id && (timeline.withId(id) ?? (await timeline.fetch(id).then((found) => found ?? notify("That article is no longer here."), complain)));
    if (id !== this.#wantedId || timeline.signal.aborted) return;
    const [hadFocus, signal] = [this.element.contains(document.activeElement), this.#nextSignal()];
    this.open = article ? articlePane(article, this, this.#bodies, signal) : null;
    fill(this.element, this.open?.element ?? emptyPane());
    this.#onToggled(Boolean(article));
    if (!article) return hadFocus && this.#list.focusSelected();
    this.#last = article;
    this.#select(scrollsList);
    this.open.start(place);
    this.open.arrived.then(() => this.#keptUnread.has(id) || this.#setMark(article, "read", true));
  }

  #select(isScrolledTo = false) {
    this.#list.select(this.#list.timeline.storyOf(this.#last)[0]?.id, isScrolledTo);
  }

  /** As the user asks. */
  choose(id) {
    this.#keptUnread.delete(id);
    openLayer("article", id);
    return this.show(id);
  }

  /** Opens the article of a row, or of a link to a copy, if the click was on one. */
  onClick(event) {
    const id = event.target.closest("a[data-article]")?.dataset.article;
    if (!id || !isPlainClick(event)) return;
    event.preventDefault();
    this.choose(id);
  }

  close() {
    if (!this.open) return;
    closeLayer("article");
    this.show(undefined);
  }

  /** Resolves to whether there was an article to go to. */
  step(by) {
    const list = this.#list;
    const stepped = (this.#stepping = this.#stepping.then(async () => {
      const next = await list.timeline.beside(this.#last ?? (by > 0 && list.lastScrolledPast()), by, list.loadMore);
      if (!next || list.timeline.signal.aborted) return false;
      await this.choose(next.id);
      return true;
    }));
    stepped.then(() => this.#stepping === stepped && (this.#stepping = Promise.resolve(true)));
    return stepped;
  }

  /** A key that is pressed while a step waits for its page is meant for the article that it leads to. */
  onArrival(run) {
    return () => this.#stepping.then((hasArrived) => hasArrived && this.open && run());
  }

  toggle(name) {
    const { article, isLoading } = this.open;
    // An article whose text is still loading is about to be read.
    const value = !(article[name] || (name === "read" && isLoading() && !this.#keptUnread.has(article.id)));
    // A button speaks its own state.
    this.#chooseMark(article, name, value, { isSpoken: !document.activeElement.matches("button") });
  }

  /** For an article of the list, whether it is open or not. */
  toggleListed(article, name) {
    this.#chooseMark(article, name, !article[name], { isSpoken: false });
  }

  #chooseMark(article, name, value, { isSpoken }) {
    if (name === "read") this.#keptUnread[value ? "delete" : "add"](article.id);
    else this.#bodies.forget(article.id); // a star fetches the full text
    this.#setMark(article, name, value);
    if (name === "starred" && isUnkept(article)) offerUndo("Star removed. Its feed is gone, so the article goes too.", () => this.#starAgain(article));
    else if (isSpoken) notify({ read: ["Marked unread", "Marked read"], starred: ["Star removed", "Starred"] }[name][Number(value)]);
  }

  async #starAgain(article) {
    this.#setMark(article, "starred", true);
    return "The star is back.";
  }

  scrolledPast(article) {
    if (!article.read && !this.#keptUnread.has(article.id)) this.#setMark(article, "read", true);
  }

  #setMark(article, name, value) {
    if (article[name] === value) return;
    const { timeline } = this.#list;
    const story = timeline.storyOf(article);
    mark(article, name, value, story.length ? timeline.filter.viewId : null);
    const marked = name === "read" ? [article, ...story] : [article];
    for (const copy of name === "read" ? story.flatMap(({ copies = [] }) => copies) : []) copy.read = value;
    this.take(marked.map(({ id }) => ({ id, [name]: value })));
  }

  /** Shows marks, tags or notes that have changed. Each change is `{ id, ...fields }`. */
  take(changes) {
    for (const { id, feed, ...fields } of changes) {
      const [listed, opened] = [this.#list.timeline.withId(id), this.open?.article.id === id && this.open.article];
      for (const article of [listed, opened].filter(Boolean)) Object.assign(article, fields);
      if (listed) this.#list.drawMarks(listed);
      if (opened) this.open.drawMarks();
    }
  }

  /** Shows as they were the marks that the server has refused. */
  takeBack(refused) {
    this.take(refused.map(({ articleId, name, value }) => ({ id: articleId, [name]: !value })));
  }

  /** The keys that every list has. */
  keys() {
    const handler = (action) => (action.inList ? () => action.run({ reader: this }) : this.onArrival(() => this.open.perform(action)));
    return {
      ...Object.fromEntries(ARTICLE_ACTIONS.filter(({ key }) => key).map((action) => [action.key, handler(action)])),
      "+": () => resizeText(1),
      "=": () => resizeText(1),
      "-": () => resizeText(-1),
    };
  }
}
