// Finds the feeds behind an address, adds the chosen one, then watches its first fetch.
import { ApiError, request } from "../../api/client.js";
import { poll } from "../../api/polling.js";
import { link } from "../../shell/router.js";
import { feedsEdited } from "../../state/sync.js";
import { cancelButton, openDialog } from "../../ui/dialogs.js";
import { fill, h } from "../../ui/dom.js";
import { form, showError } from "../../ui/forms.js";
import { spinner } from "../../ui/panels.js";
import { count, masked } from "../../ui/wording.js";
import { editFeed, feedFields, feedInput } from "./editing.js";
import { statusPill } from "./status.js";

const FEED = "id url title customTitle folders intervalMinutes keepDays fullText headerNames status unreadCount error { message }";
const FOUND = "id status error { code message } candidates { url title latestTitles feed { id } }";
// With any other failure, the site may only be down for the moment.
const FINAL = ["NOT_FOUND", "NOT_A_FEED", "GONE", "UNAUTHORIZED", "PRIVATE_ADDRESS", "BLOCKED_DOMAIN"];

export function addFeed() {
  openDialog("Add a feed", (dialog) => {
    const found = h("div.candidates", { "aria-live": "polite" });
    const element = form({ label: "Find feeds", submit, beside: cancelButton(dialog.close) }, feedFields(undefined, found));
    const followButton = (text, label, url) => h("button.button", { type: "button", "aria-label": label, onclick: () => follow(url) }, text);
    let isAdding = false;

    async function submit(values) {
      const { url, headers } = feedInput(values);
      fill(found);
      const mutation = "mutation($url: String!, $headers: [HeaderInput!]) { discover(url: $url, headers: $headers) { id } }";
      const { id } = (await request(mutation, { url, headers })).discover;
      const { error, candidates } = await result(id, found, dialog.signal);
      if (error) {
        fill(found, !FINAL.includes(error.code) && followButton("Follow it anyway", null, url));
        throw new ApiError(error.message, { field: "url" });
      }
      fill(found, h("ul", candidates.map(candidate)));
      found.querySelector("button, a")?.focus();
    }

    function candidate({ url, title, latestTitles, feed }) {
      return h("li.candidate",
        h("div",
          h("p.entry-title", { dir: "auto" }, title),
          h("p.details.label", masked(url)),
          h("ul.details", latestTitles.map((text) => h("li.label", { dir: "auto" }, text))),
        ),
        feed ? h("a", { href: link("read", { feed: feed.id }), onclick: dialog.close }, "Following") : followButton("Follow", `Follow ${title}`, url),
      );
    }

    async function follow(url) {
      if (isAdding) return;
      isAdding = true;
      try {
        const typed = feedInput(new FormData(element));
        // Secrets are for the site that the user named, not for one that its page links to.
        const input = { ...typed, url, headers: isSameSite(typed.url, url) ? typed.headers : null };
        watch((await request(`mutation($input: AddFeedInput!) { addFeed(input: $input) { ${FEED} } }`, { input })).addFeed, dialog);
      } catch (error) {
        showError(element, error);
      }
      isAdding = false;
    }

    return element;
  });
}

function result(id, progress, signal) {
  const show = (text) => fill(progress, h("p.details", text), spinner());
  show("Looking for feeds.");
  return new Promise((resolve) => poll(async () => {
    const query = `query($id: ID!) { discovery(id: $id) { ${FOUND} } server { hasWorker } }`;
    const { discovery, server } = await request(query, { id }, { signal });
    if (discovery.status !== "PENDING") resolve(discovery);
    else show(server.hasWorker ? "Looking for feeds." : "No worker is running, so the search has to wait for one.");
    return discovery.status !== "PENDING";
  }, signal, { first: 400, longest: 3000 }));
}

function isSameSite(typed, url) {
  const [from, to] = [typed.includes("://") ? typed : `https://${typed}`, url].map((one) => URL.canParse(one) && new URL(one));
  return typed === url || (from && from.host === to.host && [from.protocol, "https:"].includes(to.protocol));
}

function watch(added, { show, close, signal }) {
  const progress = h("div.outcome", { role: "status" });
  const next = h("span");
  let isSettled = false;

  function draw(feed) {
    isSettled = feed?.status !== "PENDING";
    fill(progress, outcome(feed));
    fill(next, feed && isSettled && nextStep(feed, close));
    if (isSettled) feedsEdited();
    return isSettled;
  }

  async function look() {
    return draw((await request(`query($id: ID!) { feed(id: $id) { ${FEED} } }`, { id: added.id }, { signal })).feed);
  }

  if (signal.aborted) return feedsEdited({ expectArticles: true });
  show(progress, h("div.buttons", next, h("button.button", { onclick: close }, "Done")));
  signal.addEventListener("abort", () => isSettled || feedsEdited({ expectArticles: true }));
  if (!draw(added)) poll(look, signal);
}

function outcome(feed) {
  if (!feed) return h("p", "That address leads to a feed that you already follow.");
  const head = h("p.entry-title", h("bdi", feed.title), statusPill(feed));
  if (feed.status === "PENDING") return [head, h("p.details", "Fetching it now. You need not wait."), spinner()];
  return [head, h("p.details", feed.error?.message ?? `${count(feed.unreadCount, "article")} to read.`)];
}

function nextStep(feed, close) {
  if (!feed.error) return h("a.button.primary", { href: link("read", { feed: feed.id }), onclick: close }, "Start reading");
  const onclick = () => {
    close();
    editFeed(feed);
  };
  return h("button.button.primary", { onclick }, "Change the address");
}
