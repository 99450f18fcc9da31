// All that a screen shows is in the address's fragment, as `#/path?name=value`. Each change of address
// that the screens have to follow is a "navigated" event of the window.
import { library } from "../state/library.js";
import { session } from "../state/session.js";

const LONGEST_WAY_BACK_MS = 1000;
/** While `closeLayer` waits for the browser: the place that it returns to, and the writes that wait. */
let goingBack = null;

export function route() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { path: path || "read", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(path, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${path}${query && "?"}${query}`;
}

/** A view that mutes has nothing unread to show. */
export function viewLink({ id, markRead }) {
  return link("read", { view: id, show: markRead && "all" });
}

/** The present address with some parameters changed. */
export function amended(changes) {
  const { path, params } = route();
  return link(path, { ...params, ...changes });
}

/** Names this step of the history, for state/places.js. A layer has the key of the step under it. */
export function placeKey() {
  if (!history.state?.place) history.replaceState({ place: Math.random().toString(36).slice(2), userId: session.user.id }, "");
  return history.state.place;
}

/** Back can reach a step of the tab's last user, whose address may name their folder or search. */
export function dropOthersStep() {
  const { userId = session.user.id } = history.state ?? {};
  if (userId !== session.user.id) history.replaceState(null, "", link("read"));
}

/** Starts afresh there, even if it is the present address. */
export function go(href, { replace = false } = {}) {
  inTurn(() => {
    history[replace || href === (location.hash || link("read")) ? "replaceState" : "pushState"](null, "", href);
    dispatchEvent(new Event("navigated"));
  });
}

/** Notes in the address what a screen has opened over itself. All that it opens share one step back. */
export function openLayer(name, value) {
  inTurn(() => {
    if (route().params[name]) history.replaceState(history.state, "", amended({ [name]: value }));
    else history.pushState({ place: placeKey(), userId: session.user.id, isLayer: true }, "", amended({ [name]: value }));
  });
}

/** Takes that step back, so that it is not left in the history. */
export function closeLayer(name) {
  inTurn(() => {
    if (!history.state?.isLayer) return history.replaceState(history.state, "", amended({ [name]: null }));
    goingBack = { place: placeKey(), writes: [], timer: setTimeout(cameBack, LONGEST_WAY_BACK_MS) };
    history.back();
  });
}

function inTurn(write) {
  if (goingBack) return void goingBack.writes.push(write);
  try {
    write();
  } catch (error) {
    if (error.name !== "SecurityError") throw error; // a key that is held down outruns the browser's limit
  }
}

function cameBack() {
  const { writes, timer } = goingBack;
  goingBack = null;
  clearTimeout(timer);
  writes.forEach(inTurn);
}

/** Whether a click on a link means to follow it here, and not in another tab. */
export function isPlainClick({ button, altKey, ctrlKey, metaKey, shiftKey, defaultPrevented }) {
  return !(button || altKey || ctrlKey || metaKey || shiftKey || defaultPrevented);
}

addEventListener("popstate", () => {
  const isOurs = goingBack && goingBack.place === history.state?.place;
  if (goingBack) cameBack();
  if (!isOurs) dispatchEvent(new Event("navigated"));
});

addEventListener("click", (event) => {
  const href = event.target.closest("a[href^='#/']")?.getAttribute("href");
  if (!href || !isPlainClick(event)) return;
  event.preventDefault();
  go(href);
});

let shownTitle;

export function setTitle(title) {
  shownTitle = title;
  const unread = library.unread > 0 ? `(${library.unread.toLocaleString()}) ` : "";
  document.title = `${unread}${title} · Feedloom`;
}

for (const name of ["loaded", "counts"]) library.addEventListener(name, () => shownTitle && setTitle(shownTitle));
