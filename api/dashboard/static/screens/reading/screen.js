// A list of articles beside the open one. The address says which of each.
import { sleep, successive } from "../../api/polling.js";
import { onKeys } from "../../shell/keys.js";
import { go, link, placeKey, route } from "../../shell/router.js";
import { hasNoFeeds, library, unreadFeedBeside } from "../../state/library.js";
import { beforePageGoes, recall, remember } from "../../state/places.js";
import { fill, h } from "../../ui/dom.js";
import { action, isMoot, notify } from "../../ui/notices.js";
import { SETTLING_MS } from "../../ui/undo.js";
import { refreshFeeds } from "../feeds/refreshing.js";
import { markAllRead } from "./catching_up.js";
import { listColumn } from "./column.js";
import { whatIsGone } from "./empty.js";
import { listGestures } from "./gestures.js";
import { listHead } from "./head.js";
import { articleList } from "./list.js";
import { newcomers } from "./newcomers.js";
import { showOptions } from "./options.js";
import { Reader } from "./reader.js";
import { Timeline } from "./timeline.js";

export function reading(signal) {
  const nextSignal = successive(signal);
  const tools = { refresh: action(refresh), markAllRead: action(catchUp), showOptions: () => showOptions(() => loadList()) };
  const head = listHead(tools);
  const reader = new Reader((isOpen) => element.classList.toggle("open", isOpen), signal);
  const news = newcomers(() => {
    head.heading.focus();
    loadList();
  });
  const listed = h("div.listed");
  const element = h("div.reading", { onclick: (event) => reader.onClick(event) }, listColumn([head.elements, news.element], listed, signal), reader.element);
  let key, timeline, list, loading;
  /** The server tells of a change only once, so a failed look into one is made up for at the next pull. */
  const missed = { marks: false, news: false };

  function update() {
    if (key === placeKey()) return reader.show(route().params.article);
    save();
    key = placeKey();
    head.takeSearch(route().params.q);
    if (list) reader.show(undefined);
    loadList(recall(key).reading);
  }

  function place() {
    return { timeline: timeline.save(), list: list.save(), reader: reader.save() };
  }

  function save() {
    if (timeline?.loadedAt) remember(key, { reading: place() });
  }

  /** The list as it is now, or as it was at the `saved` place. */
  function loadList(saved) {
    timeline = new Timeline(route().params, nextSignal(), saved?.timeline);
    list = articleList(timeline, timeline.isRestored && saved.list, {
      onFirstPage() {
        if (timeline.isRestored) lookForNew(null);
        return reader.resume(route().params.article, saved?.reader);
      },
      onDrawn: draw,
      onScrolledPast: (article) => reader.scrolledPast(article),
      onBadQuery: head.showProblem,
    });
    loading = list.loadMore();
    reader.moveTo(list, loading);
    head.showProblem(null);
    news.clear();
    fill(listed, list.element);
    draw();
  }

  function draw() {
    head.draw(timeline);
    element.classList.toggle("no-feeds", hasNoFeeds() && !timeline.articles.length);
    list.drawEnd();
    news.draw(timeline);
  }

  async function lookForNew(among) {
    const own = timeline;
    await loading;
    if (own.signal.aborted || !own.loadedAt) return;
    const hasNew = await news.look(own, among).catch(noteMissed("news"));
    if (hasNew && !own.articles.length) loadList();
  }

  function noteMissed(what) {
    return (error) => void (missed[what] ||= !isMoot(error));
  }

  function onArticles({ detail: { changed, newIds } }) {
    if (changed) reader.take(changed);
    if (!changed || missed.marks) timeline.currentMarks().then((marks) => reader.take(marks), noteMissed("marks"));
    if (missed.news) lookForNew(null);
    else if (newIds?.length !== 0) lookForNew(newIds);
    missed.marks = missed.news = false;
  }

  async function catchUp() {
    if (!timeline.articles.length || whatIsGone(timeline.filter)) return;
    const [own, ownKey, before] = [timeline, key, place()];
    if (await own.isOutdated()) notify("This view has been changed, so nothing was marked. Here is what it matches now.");
    else await markAllRead(own, () => !signal.aborted && key === ownKey && loadList(before));
    if (own.signal.aborted) return;
    reader.close();
    head.heading.focus();
    loadList();
    // The new list holds what arrived unseen. While this action runs, a second press cannot mark that.
    const { signal: untilReplaced } = timeline;
    await loading;
    await sleep(SETTLING_MS, untilReplaced);
  }

  async function refresh() {
    await refreshFeeds(timeline.filter.feedIds);
    if (!timeline.articles.length) loadList();
  }

  function goToUnreadFeed(by) {
    const feed = unreadFeedBeside(route().params.feed, by);
    if (!feed) return notify("No other feed has anything unread.");
    go(link("read", { feed: feed.id }));
    head.heading.focus();
  }

  function focusSearch() {
    if (!listed.checkVisibility({ visibilityProperty: true })) reader.close();
    head.focusSearch();
  }

  /** Whoever pulls is at the top, and so has no place to lose by a fresh list. */
  async function onPulled() {
    const own = timeline;
    await refresh();
    if (!own.signal.aborted) loadList();
  }

  listGestures(listed, reader, action(onPulled));
  library.addEventListener("refused", ({ detail }) => reader.takeBack(detail), { signal });
  library.addEventListener("articles", onArticles, { signal });
  library.addEventListener("loaded", draw, { signal });
  library.addEventListener("counts", head.drawCount, { signal });
  beforePageGoes(save, signal);
  signal.addEventListener("abort", save);
  onKeys({
    ...reader.keys(),
    n: () => goToUnreadFeed(1),
    p: () => goToUnreadFeed(-1),
    r: tools.refresh,
    A: tools.markAllRead,
    ".": news.show,
    "/": focusSearch,
  }, signal);
  update();
  return { element, update, bar: head.bar };
}
