// A timeline's rows, with more of them as the end scrolls near.
import { preferences } from "../../state/preferences.js";
import { h, redrawer, set } from "../../ui/dom.js";
import { isMoot } from "../../ui/notices.js";
import { failure, spinner } from "../../ui/panels.js";
import { fullDate, isSameDay, timeOfDay, whichDay } from "../../ui/wording.js";
import { languageGuide } from "../views/language.js";
import { emptiness } from "./empty.js";
import { drawRowMarks, row } from "./row.js";
import { dateOf } from "./timeline.js";

// Rows stand in groups, which the browser skips while they are out of sight. See reading.css.
const GROUP = 40;

/** `saved` is what `save` once gave, if the list is to start there. */
export function articleList(timeline, saved, { onFirstPage, onDrawn, onScrolledPast, onBadQuery }) {
  const rows = new Map();
  const list = h("div.rows", { role: "list", "aria-label": "Articles" });
  const foot = h("div.list-foot");
  const element = h("div.scroller", { onscroll }, list, foot);
  const drawFoot = redrawer(foot);
  const nearEnd = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && loadMore(), { root: element, rootMargin: "1200px" });
  let [selected, error, hasStarted] = [null, null, false];
  /** How many rows the user has scrolled out at the top. */
  let passed = 0;
  timeline.signal.addEventListener("abort", () => nearEnd.disconnect());

  async function loadMore() {
    if (!timeline.hasMore) return;
    nearEnd.disconnect();
    try {
      await timeline.loadMore();
      error = null;
    } catch (failed) {
      if (isMoot(failed)) return;
      error = failed;
      if (error.field === "query") onBadQuery(error);
      return drawEnd();
    }
    for (const article of timeline.articles.slice(rows.size)) {
      if (rows.size % GROUP === 0) list.append(h("div"));
      const [date, above] = [dateOf(article), timeline.articles[rows.size - 1]];
      const heading = !(above && isSameDay(date, dateOf(above))) && h("h2.day-heading", whichDay(date));
      rows.set(article.id, row(article, timeOfDay));
      list.lastElementChild.append(h("div", { role: "listitem" }, heading, rows.get(article.id)));
    }
    if (timeline.hasMore && !timeline.stoppedAt) nearEnd.observe(foot);
    onDrawn();
    if (hasStarted) return;
    hasStarted = true;
    if (saved) scrollTo(saved);
    await onFirstPage();
  }

  function drawEnd() {
    if (error?.field === "query") return drawFoot("guide", languageGuide);
    if (error) return drawFoot(error.message, () => failure(error, loadMore));
    if (timeline.stoppedAt) return drawFoot(timeline.stoppedAt, stopped);
    if (timeline.hasMore) return drawFoot("more", spinner);
    if (rows.size) return drawFoot("end", () => h("p.list-end", "That is all."));
    const { name, draw } = emptiness(timeline.filter);
    drawFoot(name, draw);
  }

  function stopped() {
    const onclick = () => {
      drawFoot("more", spinner);
      loadMore();
    };
    return h("p.list-end", `The pattern has been tried as far as ${fullDate(timeline.stoppedAt)}. `, h("button.button", { onclick }, "Search further"));
  }

  /** The index of the first row that is not wholly above the top. */
  function firstShown() {
    const { top } = element.getBoundingClientRect();
    const firstIn = (parent) => [...parent.children].findIndex((one) => one.getBoundingClientRect().bottom > top + 1);
    const group = firstIn(list);
    return group < 0 ? rows.size : group * GROUP + Math.max(0, firstIn(list.children[group]));
  }

  function depthOf(shown) {
    return shown.getBoundingClientRect().top - element.getBoundingClientRect().top;
  }

  function onscroll() {
    const from = passed;
    passed = firstShown();
    if (preferences.readOnScroll) timeline.articles.slice(from, passed).forEach(onScrolledPast);
  }

  /** By the top row, as the rows above it may be fewer or of another height next time. */
  function save() {
    const at = Math.min(firstShown(), rows.size - 1);
    const id = timeline.articles[at]?.id;
    return id ? { at, id, depth: depthOf(rows.get(id)) } : {};
  }

  function scrollTo({ at, id, depth }) {
    const shown = rows.get(id) ?? rows.get((timeline.articles[at] ?? timeline.articles.at(-1))?.id);
    if (!shown) return;
    const group = shown.closest(".rows > *");
    for (const near of [group.previousElementSibling, group, group.nextElementSibling]) near?.classList.add("laid-out");
    element.scrollTop += depthOf(shown) - depth;
    passed = firstShown();
  }

  function select(id, isScrolledTo) {
    selected?.removeAttribute("aria-current");
    selected = rows.get(id);
    if (!selected) return;
    set(selected, { "aria-current": true });
    if (!isScrolledTo) return;
    selected.scrollIntoView({ block: "nearest" });
    if (preferences.readOnScroll) passed = firstShown(); // a jump is not reading
  }

  return {
    element,
    timeline,
    loadMore,
    save,
    select,
    drawEnd,
    drawMarks: (article) => rows.has(article.id) && drawRowMarks(rows.get(article.id), article),
    focusSelected: () => selected?.focus(),
    lastScrolledPast: () => timeline.articles[firstShown() - 1],
  };
}
