// Adds a feed, then watches its first fetch.
import { request } from "../../api/client.js";
import { poll } from "../../api/polling.js";
import { link } from "../../shell/router.js";
import { feedsEdited } from "../../state/sync.js";
import { cancelButton, openDialog } from "../../ui/dialogs.js";
import { fill, h } from "../../ui/dom.js";
import { form } from "../../ui/forms.js";
import { spinner } from "../../ui/panels.js";
import { count } from "../../ui/wording.js";
import { editFeed, feedFields, feedInput } from "./editing.js";
import { statusPill } from "./status.js";

const FEED = "id url title customTitle folders intervalMinutes keepDays status unreadCount error { message }";

export function addFeed() {
  openDialog("Add a feed", (dialog) => {
    async function submit(values) {
      const mutation = `mutation($input: AddFeedInput!) { addFeed(input: $input) { ${FEED} } }`;
      watch((await request(mutation, { input: feedInput(values) })).addFeed, dialog);
    }
    return form({ label: "Add feed", submit, beside: cancelButton(dialog.close) }, feedFields());
  });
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
