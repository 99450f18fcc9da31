// How the feeds of an import fare on their first fetch.
import { link } from "../../shell/router.js";
import { isFailing, library } from "../../state/library.js";
import { sync } from "../../state/sync.js";
import { h, redrawer } from "../../ui/dom.js";
import { count } from "../../ui/wording.js";

/** Call it before importing. The function that it gives draws the feeds that have come since. */
export function firstFetches({ close, signal }) {
  const before = new Set(library.feeds.keys());
  return () => {
    const element = h("div", { role: "status" });
    const redraw = redrawer(element);

    function draw() {
      const added = [...library.feeds.values()].filter(({ id, paused }) => !before.has(id) && !paused);
      const [total, failed] = [added.length, added.filter(isFailing).length];
      const fetched = added.filter(({ status }) => status !== "PENDING").length;
      const toFailed = failed > 0 && h("a", { href: link("feeds", { status: "error" }), onclick: close }, "See why");
      redraw([total, fetched, failed], () => total > 0 && (fetched < total
        ? [h("progress", { max: total, value: fetched, "aria-label": "Feeds fetched" }), h("p.details", `Fetched ${fetched.toLocaleString()} of ${total.toLocaleString()}. You need not wait.`)]
        : h(failed ? "p.trouble" : "p", `Of ${count(total, "new feed")}, ${failed ? failed.toLocaleString() : "none"} failed. `, toFailed)));
    }

    library.addEventListener("loaded", draw, { signal });
    sync();
    return element;
  };
}
