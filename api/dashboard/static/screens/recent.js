// What the user has read lately.
import { link, setTitle } from "../shell/router.js";
import { sendMarks } from "../state/marks.js";
import { h } from "../ui/dom.js";
import { pagedList } from "../ui/paged.js";
import { entry, page } from "../ui/panels.js";
import { dotted, when } from "../ui/wording.js";

const LIST = `query($after: String) { list: recentlyRead(first: 40, after: $after) {
  nodes { id title: headline feedTitle readAt } pageInfo { hasNextPage endCursor } } }`;

function row({ id, title, feedTitle, readAt }) {
  const opener = h("a", { href: link("read", { show: "all", article: id }), dir: "auto", "data-key": id }, title);
  return entry(opener, dotted(feedTitle && h("bdi", feedTitle), readAt && when(readAt)));
}

export function recent(signal) {
  const { element, redraw } = pagedList(LIST, row, "Nothing has been read yet.", signal);
  sendMarks().then(() => signal.aborted || redraw()); // the first look may overtake them
  setTitle("Recently read");
  return { element: page("Recently read", null, h("section.card.recent", element)) };
}
