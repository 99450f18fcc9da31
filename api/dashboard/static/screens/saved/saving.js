// Saving a page to read later, and deleting one.
import { request } from "../../api/client.js";
import { go, link } from "../../shell/router.js";
import { afterMarks } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";

const SAVE = "mutation($url: String!, $tags: [String!]) { savePage(url: $url, tags: $tags) { id feed { id } } }";

/** Saves the page, and opens it among the other saved pages. */
export async function savePage(url, tags, { replace = false } = {}) {
  const { savePage: saved } = await request(SAVE, { url, tags });
  await sync();
  go(link("read", { feed: saved.feed?.id, show: "all", article: saved.id }), { replace });
}

export function deleteSavedPage({ id, title, feed }) {
  async function submit() {
    await afterMarks(() => request("mutation($id: ID!) { removeSavedPage(articleId: $id) }", { id }));
    await sync();
    go(link("read", { feed: feed.id, show: "all" }));
  }
  const text = [h("strong", h("bdi", title)), " goes, with its text, star, tags and notes."];
  confirmFirst({ title: "Delete the saved page?", text, label: "Delete", submit });
}
