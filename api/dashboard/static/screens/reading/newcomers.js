// Says that new articles have come, over the list, so that nothing in it moves.
import { fill, h } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { count } from "../../ui/wording.js";

export function newcomers(onclick) {
  const label = h("span");
  const button = h("button.fresh", { onclick }, icon("up"), label);
  const element = h("div.newcomers", { role: "status" });
  let [ids, isCounted] = [new Set(), true];

  return {
    element,
    show: () => button.isConnected && onclick(),
    clear() {
      [ids, isCounted] = [new Set(), true];
      fill(element);
    },
    /** Looks `among` these IDs, or all for null. Resolves to whether the list lacks any. */
    async look(timeline, among) {
      const found = await timeline.newcomers(among);
      ids = new Set([...ids, ...found.ids].filter((id) => !timeline.withId(id)));
      isCounted &&= !found.hasMore;
      label.textContent = `Show ${isCounted ? count(ids.size, "new article") : "new articles"}`;
      if (button.isConnected !== ids.size > 0) fill(element, ids.size > 0 && button);
      return ids.size > 0;
    },
  };
}
