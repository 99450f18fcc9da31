// The bar at the foot of a phone's window. A wider window has the sidebar in its place.
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { caption } from "../ui/toolbar.js";
import { link } from "./router.js";

export const SHOWS = [[undefined, "Unread", "unread"], ["all", "All", "all"], ["starred", "Starred", "star"]];

export function barButton(iconName, text, attributes) {
  return h("button.tool", { type: "button", ...attributes }, icon(iconName), caption(text));
}

function barLink(iconName, text, href, isCurrent) {
  return h("a.tool", { href, "aria-current": isCurrent ? "page" : null, "data-key": `bar ${text}` }, icon(iconName), caption(text));
}

/** Links to the unread, all and starred articles of the list with these `params`, or of every feed. */
export function showLinks(params) {
  return SHOWS.map(([show, text, iconName]) => barLink(iconName, text, link("read", { ...params, show }), params && show === params.show));
}

/** What the bar holds on a screen that brings nothing of its own. */
export function usualLinks(path) {
  return [showLinks(), barLink("digest", "Today", link("today"), path === "today")];
}
