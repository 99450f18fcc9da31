// Today: the day's articles as ranked topics, beside the open article.
import { explained, request } from "../../api/client.js";
import { connection } from "../../api/connection.js";
import { successive } from "../../api/polling.js";
import { onKeys } from "../../shell/keys.js";
import { go, link, route, setTitle } from "../../shell/router.js";
import { hasNoFeeds, library, viewWithId } from "../../state/library.js";
import { session } from "../../state/session.js";
import { fill, h } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { action, complain, isMoot } from "../../ui/notices.js";
import { blank, failure, noWorker, spinner, trouble } from "../../ui/panels.js";
import { toolbar } from "../../ui/toolbar.js";
import { UNDO, offerUndo } from "../../ui/undo.js";
import { count, dotted } from "../../ui/wording.js";
import { markRead, markReadLater } from "../reading/catching_up.js";
import { listColumn } from "../reading/column.js";
import { welcome } from "../reading/empty.js";
import { listGestures } from "../reading/gestures.js";
import { Reader } from "../reading/reader.js";
import { viewPicker } from "../views/picker.js";
import { Day } from "./day.js";
import { awaited, current, hasTopics, isOfToday, look, make } from "./digests.js";
import { topicList } from "./list.js";
import { forgetPreference, showSettings } from "./settings.js";

const PREFER = "mutation($ids: [ID!]!, $wantsMore: Boolean!) { addTopicPreference(articleIds: $ids, wantsMore: $wantsMore) { id } }";

export function today(signal) {
  const nextSignal = successive(signal);
  const reader = new Reader((isOpen) => element.classList.toggle("open", isOpen), signal);
  const [heading, about, picker] = [h("h1.label", { tabindex: -1 }), h("p.details"), h("div.day-view")];
  const [banner, newer, listed] = [h("div.banner", { role: "status" }), h("div.newcomers", { role: "status" }), h("div.listed")];
  const takeIn = action(() => remake({ since: digest && isOfToday(digest) ? digest.since : null }));
  const writeUp = action(() => digest && remake({ since: digest.since, until: digest.until, withModel: true }));
  const rerank = () => digest && remake({ since: digest.since, until: digest.until });
  const tools = toolbar([
    UNDO,
    { label: "Have the model write it up", icon: "edit", place: "wide", when: () => session.server.summariesEnabled, run: writeUp },
    { label: "Take in newer articles", icon: "refresh", key: "r", place: "wide", run: takeIn },
    { label: "Schedules and ranking", icon: "admin", place: "wide", run: () => showSettings(viewId, rerank) },
  ]);
  const head = h("header.list-head", h("div.list-title", heading, h("div.buttons", picker, tools.elements)), about);
  const element = h("div.reading.today", { onclick: (event) => reader.onClick(event) }, listColumn([head, banner, newer], listed, signal), reader.element);
  let [viewId, digest, day, list] = [undefined, null, null, null];
  let writingId = null; // the digest that the model is at, though a later one may be on the page

  function update() {
    const { view = null, article } = route().params;
    if (view === viewId) return day && reader.show(article);
    [viewId, digest, writingId] = [view, null, null];
    const chosen = viewPicker("View", signal, viewId);
    chosen.element.addEventListener("change", () => go(link("today", { view: chosen.id() })));
    fill(picker, chosen.element);
    fill(listed, spinner());
    drawHead();
    show((waiting) => current(viewId, waiting));
  }

  /** The topics stay on the page until the new ones have come, and if none do. */
  async function remake(period) {
    const id = await make({ viewId, ...period }, signal);
    await show(() => id);
  }

  async function show(idOf) {
    const waiting = nextSignal();
    try {
      const id = await idOf(waiting);
      digest = id && (await awaited(id, (found) => hasTopics(found) || found.status !== "PENDING", drawWaiting, waiting));
      if (digest?.status === "PENDING") writingId = digest.id;
      await draw(waiting);
      if (writingId) awaitText(waiting).catch(complain);
    } catch (error) {
      if (!isMoot(error)) fill(listed, failure(error, () => show(idOf)));
    }
  }

  async function awaitText(waiting) {
    const written = await awaited(writingId, ({ status }) => status !== "PENDING", drawWaiting, waiting);
    if (writingId === digest?.id) digest = written;
    writingId = null;
    await draw(waiting, written);
  }

  function drawWaiting(pending, hasWorker) {
    const doing = hasTopics(pending) ? "The model is writing. You can read meanwhile." : "Sorting the day into topics.";
    fill(banner, hasWorker ? h("p.doing", pending.waitingBecause ? `${pending.waitingBecause} It will be asked again.` : doing) : noWorker("The day is sorted"));
  }

  async function draw(waiting, ended = digest) {
    const [next, top] = [new Day(waiting), list?.element.scrollTop];
    if (digest) await next.load(digest.id);
    [day, list] = [next, topicList(next, { done, prefer }, around(digest, next))];
    reader.moveTo(list, Promise.resolve());
    fill(listed, day.articles.length ? list.element : emptiness(viewId));
    list.element.scrollTop = top;
    fill(banner, ended?.status === "FAILED" && trouble(hasTopics(ended) ? "The model failed this time, but the topics stand" : "The day could not be sorted", explained(ended.problem)));
    drawHead();
    await reader.resume(route().params.article);
  }

  function drawHead() {
    heading.textContent = viewId ? `Today in ${viewWithId(viewId)?.name ?? "a view"}` : "Today";
    setTitle(heading.textContent);
    tools.draw();
    fill(about, digest && dotted(`${count(digest.articleCount, "article")} in ${count(digest.topics.totalCount, "topic")}`, `since ${new Date(digest.since).toLocaleString(undefined, { weekday: "short", hour: "numeric", minute: "2-digit" })}`));
    fill(newer, digest?.newerCount > 0 && h("button.fresh", { onclick: takeIn }, icon("up"), `Take in ${count(digest.newerCount, "newer article")}`));
  }

  async function done(articles) {
    if (connection.state !== "online") return markReadLater(articles, (changes) => reader.take(changes));
    const ids = await markRead(articles.map(({ id }) => id), () => signal.aborted || refreshMarks());
    reader.take(ids.map((id) => ({ id, read: true })));
  }

  async function prefer({ articles }, wantsMore) {
    const { addTopicPreference: { id } } = await request(PREFER, { ids: articles.slice(0, 5).map(({ id }) => id), wantsMore });
    offerUndo(`You will see ${wantsMore ? "more" : "less"} like this.`, async () => {
      await forgetPreference(id);
      if (!signal.aborted) rerank()?.catch(complain);
      return "Undone.";
    });
    await rerank();
  }

  function refreshMarks() {
    day?.currentMarks().then((marks) => reader.take(marks), complain);
  }

  async function onArticles({ detail: { changed, newIds } }) {
    if (!day) return;
    if (changed) reader.take(changed);
    else refreshMarks();
    if (newIds?.length === 0) return;
    if (!digest) return show((waiting) => current(viewId, waiting));
    const [own, found] = [digest, await look(digest.id, signal).catch(() => null)];
    own.newerCount = found?.digest?.newerCount ?? own.newerCount;
    drawHead();
  }

  function stepTopic(by) {
    const { topics } = day;
    const at = topics.indexOf(day.topicOf(reader.open?.article));
    const next = topics[at < 0 ? 0 : at + by];
    return next && reader.choose(next.articles[0].id);
  }

  async function doneWithTopic() {
    const topic = day.topicOf(reader.open.article);
    if (topic) await Promise.all([done(topic.articles), stepTopic(1)]);
  }

  const ifLoaded = (keys) => Object.fromEntries(Object.entries(keys).map(([key, run]) => [key, () => day && run()]));
  library.addEventListener("refused", ({ detail }) => day && reader.takeBack(detail), { signal });
  library.addEventListener("articles", onArticles, { signal });
  library.addEventListener("loaded", drawHead, { signal });
  listGestures(listed, reader, takeIn);
  onKeys(ifLoaded({
    ...reader.keys(),
    n: () => stepTopic(1),
    p: () => stepTopic(-1),
    d: reader.onArrival(action(doneWithTopic)),
    A: action(() => done(day.restArticles)),
    r: takeIn,
    ".": () => digest?.newerCount > 0 && takeIn(),
  }), signal);
  update();
  return { element, update };
}

function emptiness(viewId) {
  return hasNoFeeds() ? welcome() : blank("digest", "Nothing today", `No articles${viewId ? " of this view" : ""} have come in the last 24 hours, muted ones aside.`);
}

/** Above the topics, the model's words where they belong to none. Below them, what the list leaves out. */
function around(digest, day) {
  if (!digest) return {};
  const hidden = digest.topics.totalCount - day.topics.length;
  const hasPassages = day.top.some(({ passages }) => passages.length);
  const isWritten = digest.usesModel && digest.status === "READY";
  const lead = isWritten && !hasPassages && h("div.day-note", h("div.prose", digest.content.split(/\n\s*\n/).map((text) => h("p", { dir: "auto" }, text))));
  const foot = h("div.day-note",
    (isWritten || hasPassages) && h("p.hint", digest.isCutOff && "The model reached its limit before it had finished. ", "A language model wrote the summaries, and it can get things wrong."),
    hidden > 0 && h("p.hint", `${count(hidden, "lesser topic")} not shown. Choose a view to narrow the day.`),
    digest.leftOutCount > 0 && h("p.hint", `Left out: ${count(digest.leftOutCount, "article")}, the oldest of your busiest feeds.`),
    h("p.list-end", "That is all."),
  );
  return { lead, foot };
}
