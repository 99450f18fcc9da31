import { request } from "../../api/client.js";
import { h } from "../../ui/dom.js";
import { action, notify } from "../../ui/notices.js";
import { pagedList } from "../../ui/paged.js";
import { card, entry } from "../../ui/panels.js";
import { count, dotted, when } from "../../ui/wording.js";

const BROKEN = `query($after: String) { list: sources(status: BROKEN, after: $after) {
  nodes { id url attempts subscriberCount lastFetchedAt error { message } } pageInfo { hasNextPage endCursor } } }`;

export function sources(signal) {
  const about = "Feedloom has given up on these, whoever follows them, but for an occasional probe.";
  return card("Broken sources", about, pagedList(BROKEN, row, "Nothing is broken.", signal).element);
}

function row({ id, url, attempts, subscriberCount, lastFetchedAt, error }, redraw) {
  const onclick = action(async () => {
    await request("mutation($id: ID!) { resetSource(id: $id) { id } }", { id });
    notify("Reset and queued.");
    await redraw();
  });
  const facts = dotted(count(subscriberCount, "subscriber"), count(attempts, "failure"), lastFetchedAt && h("span", "tried ", when(lastFetchedAt)));
  return entry(url, [error?.message, h("br"), facts], h("button.button", { onclick, "aria-label": `Reset ${url}`, "data-key": `reset ${id}` }, "Reset"));
}
