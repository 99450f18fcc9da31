// All that a screen shows is in the address's fragment, as `#/path?name=value`.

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

export function setTitle(title) {
  document.title = `${title} · Feedloom`;
}
