// Finds the feeds or lists behind an address, adds the chosen one, then watches its first fetch.
import { ApiError, explained, request } from "../../api/client.js";
import { link } from "../../shell/router.js";
import { library } from "../../state/library.js";
import { sync } from "../../state/sync.js";
import { cancelButton, openDialog } from "../../ui/dialogs.js";
import { fill, h, redrawer } from "../../ui/dom.js";
import { form, showError } from "../../ui/forms.js";
import { action } from "../../ui/notices.js";
import { spinner } from "../../ui/panels.js";
import { count } from "../../ui/wording.js";
import { savePage } from "../saved/saving.js";
import { candidateRow, nameOf, plainButton, searching } from "./candidates.js";
import { discover } from "./discovering.js";
import { editFeed, feedFields, feedInput } from "./editing.js";
import { editSelectors } from "./selectors.js";
import { statusPill } from "./status.js";

// With any other failure, the site may only be down for the moment.
const FINAL = ["NOT_FOUND", "NOT_A_FEED", "GONE", "UNAUTHORIZED", "PRIVATE_ADDRESS", "BLOCKED_DOMAIN"];

export function addFeed() {
  openDialog("Add a feed", (dialog) => {
    const found = h("div.candidates", { "aria-live": "polite" });
    const element = form({ label: "Find feeds", submit, beside: cancelButton(dialog.close) }, feedFields(undefined, found));
    let isAdding = false;

    /** Looks for feeds, and failing any for lists. */
    async function submit(values) {
      const { url, headers } = feedInput(values);
      fill(found);
      const { error, candidates, isArticle, listKind: kind } = await search({ url, headers }, "Looking for feeds.");
      const save = kind === "PAGE" && saveOffer(url, isArticle);
      if (error?.code === "NOT_A_FEED" && kind) return offerLists({ url, headers, kind }, save, isArticle);
      if (error) {
        fill(found, !FINAL.includes(error.code) && plainButton("Follow it anyway", () => follow({ url })));
        throw new ApiError(explained(error), { field: "url" });
      }
      const toLists = action(() => offerLists({ url, headers, kind }, save, isArticle));
      show(isArticle && save, h("ul", candidates.map(candidate)), kind === "PAGE" && plainButton("Follow a list on the page instead", toLists));
    }

    async function offerLists(source, save, isArticle) {
      const { error, candidates } = await search(source, "Looking for lists.");
      const about = h(error ? "p.trouble" : "p.details", error ? explained(error) : "Feedloom can follow one of these lists as a feed.");
      const byHand = error && plainButton("Give selectors", () => edit(source, null));
      show(isArticle && save, about, h("ul", candidates.map((list) => candidate(list, source))), byHand, !isArticle && save);
    }

    function search(wanted, text) {
      return discover(wanted, (hasWorker) => fill(found, searching(text, hasWorker)), dialog.signal);
    }

    function show(...results) {
      fill(found, results);
      found.querySelector("button, a")?.focus();
    }

    function saveOffer(url, isArticle) {
      const save = action(() => savePage(url).then(dialog.close));
      return h("div.candidate", h("p", isArticle ? "This page is an article." : "Or keep the page itself, to read later."), plainButton("Save the page", save));
    }

    function edit(source, selectors) {
      editSelectors(source, selectors, "Follow", (edited) => add({ url: source.url, kind: source.kind, selectors: edited }));
    }

    function candidate(result, source) {
      const { url, kind, selectors, feed } = result;
      return candidateRow(result,
        selectors && plainButton("Edit", () => edit(source, selectors), `Edit the selectors: ${nameOf(result)}`),
        feed
          ? h("a", { href: link("read", { feed: feed.id }), onclick: dialog.close }, "Following")
          : plainButton("Follow", () => follow({ url, kind, selectors }), `Follow ${nameOf(result)}`),
      );
    }

    async function follow(chosen) {
      if (isAdding) return;
      isAdding = true;
      await add(chosen).catch((error) => showError(element, error));
      isAdding = false;
    }

    async function add(chosen) {
      const typed = feedInput(new FormData(element));
      // Secrets are for the site that the user named, not for one that its page links to.
      const input = { ...typed, ...chosen, headers: isSameSite(typed.url, chosen.url) ? typed.headers : null };
      input.isPrivate ||= null; // without a tick, the server goes by the feed's secrets
      const { addFeed: added } = await request("mutation($input: AddFeedInput!) { addFeed(input: $input) { id } }", { input });
      await sync();
      watch(added, dialog);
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
