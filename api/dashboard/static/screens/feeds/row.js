// One feed, with what can be done about it.
import { explained, request } from "../../api/client.js";
import { link } from "../../shell/router.js";
import { isFetched, isList } from "../../state/library.js";
import { sync } from "../../state/sync.js";
import { barChart } from "../../ui/charts.js";
import { h } from "../../ui/dom.js";
import { iconButton, feedIcon } from "../../ui/icons.js";
import { action, notify } from "../../ui/notices.js";
import { pill } from "../../ui/panels.js";
import { count, dotted, fullDate, masked, when } from "../../ui/wording.js";
import { deleteFeeds } from "./bulk.js";
import { editFeed, updateFeed } from "./editing.js";
import { showMailAddress } from "./newsletters.js";
import { PASSED_OVER, aboutWait, refreshFeeds } from "./refreshing.js";
import { lookAgain } from "./selectors.js";
import { statusPill } from "./status.js";

const KINDS = { PAGE: "Page", JSON: "JSON", MAIL: "Newsletter" };
const ACTIVITIES = { QUEUED: "Queued", FETCHING: "Fetching now" };

/** Until the library has the feed's details, the row does without them. */
export function feedRow(feed, tick) {
  const { id, title, paused } = feed;
  const tool = (iconName, label, key, run) =>
    iconButton(iconName, `${label} ${title}`, { title: label.replace(/ of$/, ""), onclick: action(() => run(feed)), "data-key": `${key} ${id}` });
  return h("li.feed", { "data-feed": id },
    tick,
    feedIcon(feed),
    h("div.feed-text",
      h("p.entry-title",
        h("a", { href: link("read", { feed: id }), dir: "auto", "data-key": `read ${id}` }, title),
        statusPill(feed),
        feed.stale && feed.status === "OK" && pill("warn", "Stale"),
        KINDS[feed.kind] && pill("plain", KINDS[feed.kind]),
        feed.isPrivate && pill("plain", "Private"),
        feed.hideFromUnread && pill("plain", "Hidden from Unread"),
      ),
      isFetched(feed) && h("p.details.label", masked(feed.url)),
      h("p.details", dotted(
        feed.folders.length > 0 && h("bdi", feed.folders.join(", ")),
        feed.unreadCount > 0 && `${feed.unreadCount.toLocaleString()} unread`,
        feed.lastArticleAt ? h("span", "Last article ", when(feed.lastArticleAt)) : "No articles",
        activity(feed) ?? (feed.lastFetchedAt && h("span", "Checked ", when(feed.lastFetchedAt))),
      )),
    ),
    h("div.feed-tools",
      !feed.error && isFetched(feed) && tool("refresh", "Refresh", "refresh", refresh),
      feed.kind === "MAIL" && tool("mail", "Address of", "address", showMailAddress),
      feed.kind !== "SAVED" && tool(paused ? "resume" : "pause", paused ? "Resume" : "Pause", "pause", togglePause),
      tool("edit", "Edit", "edit", editFeed),
      tool("remove", "Delete", "delete", () => deleteFeeds([feed])),
    ),
    feed.error && trouble(feed),
  );
}

function activity({ activity, waitsUntil }) {
  return activity === "QUEUED" && waitsUntil ? h("span", "Next check ", when(waitsUntil)) : ACTIVITIES[activity];
}

function nextTry({ paused, nextFetchAt, waitsUntil, syncLogs }) {
  if (paused) return "Paused";
  if (!nextFetchAt) return syncLogs && "No further try is planned";
  return h("span", "Next try ", when(new Date(waitsUntil) > new Date(nextFetchAt) ? waitsUntil : nextFetchAt));
}

function trouble(feed) {
  const button = (label, key, run) => h("button.button", { onclick: action(() => run(feed)), "data-key": `${key} ${feed.id}` }, label);
  return h("div.trouble",
    h("p", explained(feed.error)),
    isFetched(feed) && h("div.trouble-foot",
      attempts(feed.syncLogs ?? []),
      h("p.details", dotted(feed.attempts > 0 && `${count(feed.attempts, "failure")} in a row`, nextTry(feed))),
      h("div.buttons",
        isList(feed) && ["NOT_A_FEED", "TOO_LARGE"].includes(feed.error.code) && button("Look again", "look", lookAgain),
        button("Refresh", "refresh", refresh),
        button("Reset", "reset", reset),
      ),
    ),
  );
}

function attempts(logs) {
  const failed = logs.filter(({ status }) => status === "FAILED").length;
  const bars = logs.toReversed().map(({ status, httpStatus, durationMs, createdAt }) => ({
    title: dotted(fullDate(createdAt), status.toLowerCase(), httpStatus && `HTTP ${httpStatus}`, `${durationMs} ms`).join(""),
    // Height tells them apart as well as colour does.
    parts: [status === "FAILED" ? ["bad", 2] : ["good", 1]],
  }));
  return logs.length > 0 && barChart(`Of the last ${count(logs.length, "attempt")}, ${failed} failed.`, bars);
}

async function refresh({ id }) {
  await refreshFeeds([id]);
  sync();
}

async function reset({ id }) {
  const { status, paused, waitsUntil } = (await request("mutation($id: ID!) { resetFeed(id: $id) { status paused waitsUntil } }", { id })).resetFeed;
  if (status === "BLOCKED") notify(PASSED_OVER.BLOCKED);
  else if (waitsUntil) notify(aboutWait(waitsUntil));
  else notify(`Its failures are forgotten.${paused ? " It is fetched once you resume it." : ""}`);
  sync();
}

async function togglePause({ id, paused }) {
  await updateFeed(id, { paused: !paused });
  notify(paused ? "Resumed. It gets the articles that it missed." : "Paused. It gets nothing new until you resume it.");
  sync();
}
