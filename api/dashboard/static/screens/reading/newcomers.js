// Says that new articles have come, over the list, so that nothing in it moves.
import { fill, h } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { count } from "../../ui/wording.js";

export function newcomers(onclick) {
  const label = h("span");
  const button = h("button.fresh", { onclick }, icon("up"), label);
  const element = h("div.newcomers", { role: "status" });
  let [ids, isCounted] = [new Set(), true];

  /** Leaves out those that a later page has brought into the list. Returns whether any are left. */
  function draw(timeline) {
    ids = new Set([...ids].filter((id) => !timeline.withId(id)));
    label.textContent = `Show ${isCounted ? count(ids.size, "new article") : "new articles"}`;
    if (button.isConnected !== ids.size > 0) fill(element, ids.size > 0 && button);
    return ids.size > 0;
  }

  return {
    element,
    draw,
    show: () => button.isConnected && onclick(),
    clear() {
      [ids, isCounted] = [new Set(), true];
      fill(element);
    },
    /** Looks `among` these IDs, or all for null. Resolves to whether the list lacks any. */
    async look(timeline, among) {
      const found = await timeline.newcomers(among);
      ids = new Set([...ids, ...found.ids]);
      isCounted &&= !found.hasMore;
      return draw(timeline);
    },
  };
}
