// The ticked feeds, and the bar that acts on them.
import { h, redrawer } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { action } from "../../ui/notices.js";
import { count } from "../../ui/wording.js";
import { deleteFeeds, keepArticles, moveFeeds, pauseFeeds } from "./bulk.js";

/** `rows` is the element that holds the ticks. */
export function selection(rows, signal) {
  const ids = new Set();
  let [matching, shown, lastId] = [[], [], null];
  const selected = () => matching.filter(({ id }) => ids.has(id));
  const onchange = () => (all.checked ? select(shown, true) : select(matching, false));
  const all = h("input", { type: "checkbox", "aria-label": "Select the feeds on this page", onchange });
  const [status, tools] = [h("span", { role: "status" }), h("div.buttons")];
  const drawTools = redrawer(tools);

  function select(feeds, isOn) {
    for (const { id } of feeds) ids[isOn ? "add" : "delete"](id);
    draw();
  }

  /** With Shift, it covers all from the tick before. */
  function onclick({ target, shiftKey }) {
    const [at, before] = [target.value, lastId].map((wanted) => shown.findIndex(({ id }) => id === wanted));
    const from = shiftKey && before >= 0 ? before : at;
    lastId = target.value;
    select(shown.slice(Math.min(at, from), Math.max(at, from) + 1), target.checked);
  }

  function draw() {
    const feeds = selected();
    for (const tick of rows.querySelectorAll("input")) tick.checked = ids.has(tick.value);
    all.checked = shown.every(({ id }) => ids.has(id));
    all.indeterminate = !all.checked && feeds.length > 0;
    const text = feeds.length ? `${feeds.length.toLocaleString()} selected` : count(matching.length, "feed");
    if (status.textContent !== text) status.textContent = text;
    document.body.classList.toggle("selecting", feeds.length > 0);
    const [arePaused, hasRest] = [feeds.every(({ paused }) => paused), all.checked && feeds.length < matching.length];
    const tool = (iconName, label, run, key = label) => h("button.button", { onclick: action(() => run(selected())), "data-key": key }, icon(iconName), label);
    drawTools([feeds.length > 0, arePaused, hasRest && matching.length], () => feeds.length > 0 && [
      hasRest && h("button.link", { onclick: () => select(matching, true) }, `Select all ${matching.length.toLocaleString()}`),
      h("span.gap"),
      tool("folder", "Move", moveFeeds),
      tool(arePaused ? "resume" : "pause", arePaused ? "Resume" : "Pause", (some) => pauseFeeds(some, !arePaused), "pause"),
      tool("recent", "Keep", keepArticles),
      tool("remove", "Delete", deleteFeeds),
    ]);
  }

  signal.addEventListener("abort", () => document.body.classList.remove("selecting"));
  return {
    element: h("div.selection", h("label.choice", all, status), tools),
    tick: ({ id, title }) => h("label.choice", h("input", { type: "checkbox", value: id, "aria-label": `Select ${title}`, "data-key": `tick ${id}`, onclick })),
    /** A feed that no longer matches is no longer selected, so nothing is done to one out of sight. */
    update(now) {
      ({ matching, shown } = now);
      const kept = selected();
      ids.clear();
      select(kept, true);
    },
  };
}
