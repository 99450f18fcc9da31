// Finds the feeds behind an address, adds the chosen one, then watches its first fetch.
import { ApiError, explained, request } from "../../api/client.js";
import { link } from "../../shell/router.js";
import { library } from "../../state/library.js";
import { sync } from "../../state/sync.js";
import { cancelButton, openDialog } from "../../ui/dialogs.js";
import { fill, h, redrawer } from "../../ui/dom.js";
import { form, showError } from "../../ui/forms.js";
import { action } from "../../ui/notices.js";
import { spinner } from "../../ui/panels.js";
import { count, masked } from "../../ui/wording.js";
import { discover } from "./discovering.js";
import { editFeed, feedFields, feedInput } from "./editing.js";
import { statusPill } from "./status.js";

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
      const onWaiting = (hasWorker) => fill(found, h("p.details", hasWorker ? "Looking for feeds." : "No worker is running, so the search has to wait for one."), spinner());
      const { error, candidates } = await discover(url, headers, onWaiting, dialog.signal);
      if (error) {
        fill(found, !FINAL.includes(error.code) && followButton("Follow it anyway", null, url));
        throw new ApiError(explained(error), { field: "url" });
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
        input.isPrivate ||= null; // without a tick, the server goes by the feed's secrets
        const { addFeed: added } = await request("mutation($input: AddFeedInput!) { addFeed(input: $input) { id } }", { input });
        await sync();
        watch(added, dialog);
      } catch (error) {
        showError(element, error);
      }
      isAdding = false;
    }

    return element;
  });
}

function isSameSite(typed, url) {
  const [from, to] = [typed.includes("://") ? typed : `https://${typed}`, url].map((one) => URL.canParse(one) && new URL(one));
  return typed === url || (from && from.host === to.host && [from.protocol, "https:"].includes(to.protocol));
}

function watch({ id }, { show, close, signal }) {
  const [progress, next] = [h("div.outcome", { role: "status" }), h("span")];
  const [drawProgress, drawNext] = [progress, next].map(redrawer);

  function draw() {
    const feed = library.feeds.get(id);
    drawProgress(feed, () => outcome(feed));
    drawNext(feed?.status, () => feed && feed.status !== "PENDING" && nextStep(feed, close));
  }

  show(progress, h("div.buttons", next, h("button.button", { onclick: close }, "Done")));
  library.addEventListener("loaded", draw, { signal });
  draw();
}

function outcome(feed) {
  if (!feed && library.error) return h("p", "The feed is added.");
  if (!feed) return h("p", "That address leads to a feed that you already follow.");
  const head = h("p.entry-title", h("bdi", feed.title), statusPill(feed));
  if (feed.status === "PENDING") return [head, h("p.details", "Fetching it now. You need not wait."), spinner()];
  return [head, h("p.details", feed.error ? explained(feed.error) : `${count(feed.unreadCount, "article")} to read.`)];
}

function nextStep(feed, close) {
  if (!feed.error) return h("a.button.primary", { href: link("read", { feed: feed.id }), onclick: close }, "Start reading");
  const onclick = action(() => {
    close();
    return editFeed(feed);
  });
  return h("button.button.primary", { onclick }, "Change the address");
}
