// A list of articles beside the open one. The address says which of each.
import { request } from "../../api/client.js";
import { successive } from "../../api/polling.js";
import { onKeys } from "../../shell/keys.js";
import { amended, go, link, route, setTitle } from "../../shell/router.js";
import { library } from "../../state/library.js";
import { mark } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { fill, h, webUrl } from "../../ui/dom.js";
import { iconButton } from "../../ui/icons.js";
import { action, complain, notify } from "../../ui/notices.js";
import { tabs } from "../../ui/panels.js";
import { count } from "../../ui/wording.js";
import { asQuery, languageGuide } from "../views/language.js";
import { editTag, tagArticle } from "../views/tags.js";
import { feedTrouble, nothingToRead } from "./empty.js";
import { articleList } from "./list.js";
import { articlePane, emptyPane } from "./pane.js";
import { querySearch } from "./search.js";
import { Timeline } from "./timeline.js";

const SHOWS = [[undefined, "Unread"], ["all", "All"], ["starred", "Starred"]];
const TITLES = new Map([["all", "All articles"], ["starred", "Starred"]]);

export function reading(signal) {
  const [nextSignal, nextPaneSignal] = [successive(signal), successive(signal)];
  const heading = h("h1.label", { tabindex: -1, dir: "auto" });
  const [tools, shows, banner, listed, pane] = ["buttons", "shows", "banner", "listed", "pane"].map((name) => h(`div.${name}`));
  const search = querySearch({
    onsearch: searchFor,
    onclear: () => timeline.filter.query && searchFor(""),
    onsave: action(saveAsView),
    onleave: () => heading.focus(),
  });
  const head = h("header.list-head", h("div.list-title", heading, tools), h("div.list-filters", search.elements, shows, search.save));
  const element = h("div.reading", h("div.list", head, banner, listed), pane);
  let address, timeline, list, open, opening, last, lastId;
  /** Resolves, once the steps that were asked for are made, to whether the last one got anywhere. */
  let stepping;

  function update() {
    const { article, ...params } = route().params;
    const { show, feed, folder, view, tag, q } = params;
    const wanted = link("read", { show, feed, folder, view, tag, q });
    if (wanted === address) return (opening = showArticle(article));
    address = wanted;
    loadList();
  }

  async function loadList() {
    const { params } = route();
    const own = (timeline = new Timeline(params, nextSignal()));
    list = articleList(own, {
      onLoaded(foot) {
        drawHead();
        if (!own.articles.length) fill(foot, nothingToRead(own));
      },
      onBadQuery(error, foot) {
        search.showProblem(error);
        fill(foot, languageGuide());
      },
    });
    search.showProblem(null);
    search.input.value = params.q ?? "";
    [last, lastId, stepping] = [null, null, Promise.resolve(true)];
    fill(listed, list.element);
    fill(banner);
    drawHead();
    showArticle(null);
    await list.loadMore();
    if (own.signal.aborted) return;
    fill(banner, feedTrouble(own.feed));
    if (route().params.article) showArticle(route().params.article);
  }

  function drawHead() {
    const { show, feed, folder, view, tag } = route().params;
    const viewName = view && ((timeline.view ?? library.views.find(({ id }) => id === view))?.name ?? "View");
    heading.textContent = feed ? (timeline.feed?.title ?? "Feed") : viewName || tag || folder || (TITLES.get(show) ?? "Unread");
    setTitle(heading.textContent);
    element.classList.toggle("newcomer", library.feedCount === 0 && !timeline.articles.length);
    fill(tools,
      folder && iconButton("edit", "Edit this folder", { onclick: editFolder, "data-key": "folder" }),
      view && timeline.view !== null && iconButton("edit", "Edit this view", { onclick: editView, "data-key": "view" }),
      tag && iconButton("edit", "Edit this tag", { onclick: () => editTag(tag), "data-key": "tag" }),
      iconButton("refresh", "Refresh", { onclick: refresh, "data-key": "refresh" }),
      iconButton("checks", "Mark all read", { onclick: markAllRead, "data-key": "all read", disabled: !timeline.articles.length }),
    );
    fill(shows, tabs("Show", SHOWS.map(([value, text]) => [text, amended({ show: value, article: null }), value === show])));
  }

  async function showArticle(id) {
    const article = id ? await timeline.find(id).catch(complain) : null;
    if (id && (id !== route().params.article || id === open?.article.id)) return;
    if (id && article === null) notify("That article is no longer here.");
    const hadFocus = pane.contains(document.activeElement);
    const shown = nextPaneSignal();
    open = article && articlePane(article, timeline, { close, step, toggle, tag: tagOpen }, shown);
    fill(pane, open ? open.element : emptyPane());
    element.classList.toggle("open", Boolean(open));
    if (open) {
      // Coming back by a reload, or by Back, is not opening it again: "keep unread" holds.
      setMark("read", article.read || history.state?.opened !== id);
      const story = timeline.storyOf((last = article));
      list.select((lastId = story.includes(article) ? id : (story[0]?.id ?? id)));
      open.heading.focus({ preventScroll: true });
      history.replaceState({ opened: id }, "");
    } else if (hadFocus) list.focus(lastId);
  }

  function setMark(name, value) {
    const [isChange, story] = [open.article[name] !== value, timeline.storyOf(open.article)];
    mark(open.article, name, value, story.length ? timeline.filter.viewId : null);
    if (name === "read" && isChange) story.forEach((listed) => markStory(listed, value));
    if (name === "starred") timeline.forgetBody(open.article.id); // a star fetches the full text
    open.drawMarks();
    story.forEach(list.drawMarks);
  }

  function tagOpen() {
    const [shown, rows] = [open, list];
    if (!shown) return;
    tagArticle(shown.article, () => {
      shown.drawMarks();
      rows.drawMarks(shown.article);
    });
  }

  function toggle(name) {
    if (!open) return;
    const value = !open.article[name];
    setMark(name, value);
    if (document.activeElement.matches("button")) return; // which speaks its own state
    notify({ read: ["Marked unread", "Marked read"], starred: ["Star removed", "Starred"] }[name][Number(value)]);
  }

  function step(by) {
    const [own, { loadMore }] = [timeline, list];
    const stepped = (stepping = stepping.then(async () => {
      const next = await own.beside(last, by, loadMore);
      if (!next || own.signal.aborted) return false;
      // Back leads to the list, not through every article that was read.
      go(amended({ article: next.id }), { replace: Boolean(open) });
      await opening;
      return true;
    }));
    stepped.then(() => stepping === stepped && (stepping = Promise.resolve(true)));
  }

  /** A key that is pressed while a step waits for its page is meant for the article that it leads to. */
  function onArrival(run) {
    return () => stepping.then((hasArrived) => hasArrived && run());
  }

  function close() {
    if (open) go(amended({ article: null }), { replace: true });
  }

  function searchFor(q) {
    // Whoever searches is mostly after something that they have read.
    const { show = q && "all" } = route().params;
    if (search.input.ariaInvalid) address = null; // the same query again is refused again
    go(amended({ q, show, article: null }));
    if (q) heading.focus(); // frees the keys, and puts a phone's keyboard away
  }

  async function saveAsView(q) {
    const { params } = route();
    const isScopeUnknown = (params.feed && !timeline.feed) || (params.view && !timeline.view);
    if (isScopeUnknown) return notify("This list has not loaded, so it cannot be saved yet.");
    (await import("../views/editor.js")).newView(asQuery({ ...params, q }, timeline));
  }

  function reload() {
    address = null;
    go(amended({ article: null }), { replace: true });
  }

  function markAllRead() {
    confirmFirst({
      title: "Mark all read?",
      text: "This covers every article of this list, loaded or not. Any that arrived since you opened it stay unread.",
      label: "Mark all read",
      isDangerous: false,
      async submit() {
        notify(`Marked ${count(await timeline.markAllRead(), "article")} read.`);
        sync();
        if (!signal.aborted) reload();
      },
    });
  }

  const editFolder = action(async () => (await import("../feeds/folders.js")).editFolder(route().params.folder));

  const editView = action(async () => (await import("../views/editor.js")).editView(route().params.view));

  const refresh = action(async () => {
    const { refresh } = await request("mutation($ids: [ID!]) { refresh(feedIds: $ids) { queued } }", { ids: timeline.filter.feedIds });
    notify(`Checking ${count(refresh.queued, "feed")} for new articles.`);
    sync({ expectArticles: true });
    if (!signal.aborted) reload();
  });

  function onLibraryLoaded() {
    if (timeline.hasMore || timeline.articles.length) return;
    drawHead();
    fill(listed.querySelector(".list-foot"), nothingToRead(timeline));
  }

  function onCompared({ detail: hasGrown }) {
    if (timeline.filter.starred || timeline.filter.query || timeline.filter.tag || !hasGrown(route().params)) return;
    if (!timeline.articles.length && !open) loadList();
    else fill(banner, feedTrouble(timeline.feed), h("button.fresh", { onclick: reload }, "Show new articles"));
  }

  function onRefused({ detail: marks }) {
    for (const { articleId, name, value } of marks) {
      for (const article of [...timeline.articles, open?.article].filter((one) => one?.id === articleId)) {
        article[name] = !value;
        list.drawMarks(article);
      }
    }
    open?.drawMarks();
  }

  library.addEventListener("refused", onRefused, { signal });
  library.addEventListener("saved view", () => (address = null), { signal });
  library.addEventListener("loaded", onLibraryLoaded, { signal });
  library.addEventListener("compared", onCompared, { signal });
  onKeys({
    j: () => step(1),
    k: () => step(-1),
    s: onArrival(() => toggle("starred")),
    m: onArrival(() => toggle("read")),
    t: onArrival(tagOpen),
    f: onArrival(() => open?.fetchFullText()),
    o: onArrival(() => webUrl(open?.article.link) && window.open(open.article.link, "_blank", "noopener,noreferrer")),
    Escape: close,
    "/"() {
      if (!search.input.checkVisibility({ visibilityProperty: true })) close();
      search.input.focus();
      search.input.select();
    },
  }, signal);
  update();
  return { element, update };
}

function markStory(article, read) {
  for (const one of [article, ...(article.copies ?? [])]) one.read = read;
}
