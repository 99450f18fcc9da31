// The frame around every screen, and which screen an address shows.
import { fetched } from "../api/modules.js";
import { successive } from "../api/polling.js";
import { reading } from "../screens/reading/screen.js";
import { library } from "../state/library.js";
import { beforePageGoes, recall, remember } from "../state/places.js";
import { keepInSync } from "../state/sync.js";
import { fill, h, set } from "../ui/dom.js";
import { onDrag } from "../ui/drags.js";
import { blank, failure, page } from "../ui/panels.js";
import { scrollWhenReady } from "../ui/scrolling.js";
import { undo } from "../ui/undo.js";
import { refreshTimes } from "../ui/wording.js";
import { barButton, usualLinks } from "./bar.js";
import { onKeys, showKeys } from "./keys.js";
import { dock } from "./player.js";
import { dropOthersStep, link, placeKey, route, setTitle } from "./router.js";
import { sidebar } from "./sidebar.js";

// A screen takes a signal for when it is left, and returns `{ element, update }`. It may add its own `bar` for a phone.
const SCREENS = new Map([
  ["read", async () => reading],
  ["notes", async () => (await import("../screens/notes/screen.js")).notes],
  ["recent", async () => (await import("../screens/recent.js")).recent],
  ["today", async () => (await import("../screens/today/screen.js")).today],
  ["digest", () => SCREENS.get("today")()],
  ["feeds", async () => (await import("../screens/feeds/screen.js")).feeds],
  ["save", async () => (await import("../screens/saved/screen.js")).save],
  ["account", async () => (await import("../screens/account/screen.js")).account],
  ["admin", async () => (await import("../screens/admin/screen.js")).admin],
]);

export function shell(app, signal) {
  dropOthersStep();
  addEventListener("navigated", dropOthersStep, { signal }); // before any other listener reads the address
  const main = h("main", { tabindex: -1 });
  const side = sidebar(signal);
  const menu = barButton("menu", "Menu", { "aria-expanded": false, onclick: () => showMenu(true) });
  const skip = h("button.button.skip", { onclick: () => main.focus() }, "Skip to the content");
  const scrim = h("div.scrim", { onclick: () => showMenu(false) });
  const links = h("div");
  const bar = h("nav.bottom-bar", { "aria-label": "Shortcuts" }, menu, links);
  const frame = h("div.shell", skip, side, scrim, main, bar);
  const [nextSignal, nextScrollSignal] = [successive(signal), successive(signal)];
  const isDrawer = () => getComputedStyle(side).position === "fixed";
  let shown = {};
  let saveScroll = () => {};

  function showMenu(isOpen) {
    if (isOpen === main.inert) return;
    frame.classList.toggle("menu-open", isOpen);
    set(menu, { "aria-expanded": isOpen });
    main.inert = bar.inert = dock.inert = isOpen;
    if (isOpen) focusSidebar();
    else (menu.checkVisibility() ? menu : main).focus();
  }

  function focusSidebar() {
    (side.querySelector("[aria-current]") ?? side.querySelector("a")).focus();
  }

  function toggleSidebar() {
    if (isDrawer()) showMenu(!main.inert);
    else if (side.contains(document.activeElement)) (main.querySelector("a[data-article][aria-current]") ?? main).focus();
    else focusSidebar();
  }

  /** Swiping a phone's sidebar to the left closes it. */
  function dragSidebar(_, direction) {
    if (direction !== "left" || !isDrawer()) return null;
    side.classList.add("dragged");
    return {
      move: (distance) => side.style.setProperty("--drag", `${distance}px`),
      end(sign) {
        side.classList.remove("dragged");
        side.style.removeProperty("--drag");
        if (sign < 0) showMenu(false);
      },
    };
  }

  async function navigate() {
    const { path } = route();
    saveScroll();
    if (shown.path === path) {
      shown.update?.();
      if (shown.element) restoreScroll();
      // Or the way to the content would lead through every feed below the chosen one.
      if (side.contains(document.activeElement)) main.querySelector("h1")?.focus();
      return;
    }
    const left = nextSignal();
    [shown, saveScroll] = [{ path }, () => {}];
    const screen = await fetched(SCREENS.get(path)?.() ?? Promise.resolve(nowhere)).catch((error) => () => notLoaded(error));
    if (left.aborted) return;
    shown = { path, ...screen(left) };
    fill(main, shown.element);
    fill(links, shown.bar ?? usualLinks(path));
    restoreScroll();
    main.querySelector("h1")?.focus({ preventScroll: true });
  }

  function restoreScroll() {
    const key = placeKey();
    main.scrollTop = 0;
    const scrolled = scrollWhenReady(main, recall(key).top, nextScrollSignal());
    saveScroll = () => remember(key, { top: scrolled() });
  }

  side.addEventListener("click", (event) => event.target.closest("a") && showMenu(false));
  library.addEventListener("saved view", () => showMenu(false), { signal });
  frame.addEventListener("keydown", (event) => event.key === "Escape" && showMenu(false));
  addEventListener("resize", () => isDrawer() || showMenu(false), { signal });
  addEventListener("navigated", navigate, { signal });
  library.addEventListener("loaded", refreshTimes, { signal });
  beforePageGoes(() => saveScroll(), signal);
  onKeys({ "?": showKeys, g: toggleSidebar, z: undo }, signal);
  onDrag(side, dragSidebar);
  fill(app, frame, dock);
  keepInSync(signal);
  navigate();
}

function nowhere() {
  setTitle("Not found");
  const home = h("a.button", { href: link("read") }, "Go to your articles");
  return { element: page("Not found", null, blank("search", "Nothing is here", "The address may be mistyped.", home)) };
}

function notLoaded(error) {
  // A browser remembers that a module failed to load, so only a reload can try again.
  return { element: failure(error, () => location.reload()) };
}
