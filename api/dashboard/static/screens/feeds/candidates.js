// The feeds and lists that a search has found, each with what can be done about it.
import { h } from "../../ui/dom.js";
import { spinner } from "../../ui/panels.js";
import { count, masked } from "../../ui/wording.js";

export function plainButton(text, onclick, label) {
  return h("button.button", { type: "button", "aria-label": label, onclick }, text);
}

/** What stands in the place of the results while the worker has yet to give them. */
export function searching(text, hasWorker) {
  return [h("p.details", hasWorker ? text : "No worker is running, so the search has to wait for one."), spinner()];
}

export function nameOf({ kind, title, itemCount }) {
  return kind === "FEED" ? title : `A list of ${count(itemCount, "item")}`;
}

export function candidateRow(found, ...buttons) {
  return h("li.candidate",
    h("div",
      h("p.entry-title", { dir: "auto" }, nameOf(found)),
      h("p.details.label", found.selectors?.item ?? masked(found.url)),
      h("ul.details", found.latestTitles.map((text) => h("li.label", { dir: "auto" }, text))),
    ),
    h("div.buttons", buttons),
  );
}
