// All that a screen shows is in the address's fragment, as `#/path?name=value`.
import { library } from "../state/library.js";

export function route() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { path: path || "read", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(path, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${path}${query && "?"}${query}`;
}

export function go(href, { replace = false } = {}) {
  history[replace || href === location.hash ? "replaceState" : "pushState"](null, "", href);
  dispatchEvent(new Event("hashchange"));
}

/** The present address with some parameters changed. */
export function amended(changes) {
  const { path, params } = route();
  return link(path, { ...params, ...changes });
}

let shownTitle;

export function setTitle(title) {
  shownTitle = title;
  const unread = library.unread > 0 ? `(${library.unread.toLocaleString()}) ` : "";
  document.title = `${unread}${title} · Feedloom`;
}

for (const name of ["loaded", "counts"]) library.addEventListener(name, () => shownTitle && setTitle(shownTitle));
