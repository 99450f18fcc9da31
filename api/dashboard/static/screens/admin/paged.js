import { request } from "../../api/client.js";
import { h } from "../../ui/dom.js";
import { entries, loaded } from "../../ui/panels.js";

/** One page at a time of the connection that `query` calls `list`. `row` also gets a way to redraw. */
export function pagedList(query, row, whenEmpty, signal) {
  const starts = [null];
  return loaded(async function draw(redraw) {
    const { nodes, pageInfo } = (await request(query, { after: starts.at(-1) }, { signal })).list;
    if (!nodes.length && starts.length > 1) {
      starts.pop();
      return draw(redraw);
    }
    const before = starts.slice();
    const turn = (text, to) => {
      const onclick = () => {
        starts.splice(0, Infinity, ...to);
        redraw();
      };
      return h("button.button", { onclick, "data-key": text }, text);
    };
    return [
      entries(nodes.map((node) => row(node, redraw)), whenEmpty),
      h("div.buttons",
        before.length > 1 && turn("Previous", before.slice(0, -1)),
        pageInfo.hasNextPage && turn("Next", [...before, pageInfo.endCursor]),
      ),
    ];
  }).element;
}
