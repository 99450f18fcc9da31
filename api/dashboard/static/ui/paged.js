import { request } from "../api/client.js";
import { h } from "./dom.js";
import { entries, watched } from "./panels.js";

/**
 * One page at a time of the connection that `query` calls `list`. `row` also gets a way to redraw.
 * `restart` goes to the first page, with other variables.
 */
export function pagedList(query, row, whenEmpty, signal) {
  let [starts, variables] = [[null], {}];
  const { element, redraw } = watched({ look, draw }, signal);

  async function look(current) {
    const { list } = await request(query, { ...variables, after: starts.at(-1) }, { signal: current });
    if (list.nodes.length || starts.length === 1) return list;
    starts.pop();
    return look(current);
  }

  function turnTo(others) {
    starts = others;
    redraw();
  }

  function draw({ nodes, pageInfo }) {
    const turn = (text, to) => h("button.button", { onclick: () => turnTo(to), "data-key": text, "data-repeats": true }, text);
    return [
      entries(nodes.map((node) => row(node, redraw)), whenEmpty),
      h("div.buttons",
        starts.length > 1 && turn("Previous", starts.slice(0, -1)),
        pageInfo.hasNextPage && turn("Next", [...starts, pageInfo.endCursor]),
      ),
    ];
  }

  function restart(others) {
    variables = others;
    turnTo([null]);
  }

  return { element, redraw, restart };
}
