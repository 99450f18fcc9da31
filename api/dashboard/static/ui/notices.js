// Short messages at the foot of the window, which screen readers speak.
import { h } from "./dom.js";

const [SHOWN_MS, SHOWN_WITH_BUTTON_MS] = [6000, 20_000];
const region = document.getElementById("notices");
/** By its element, the timer that hides each notice. */
const timers = new WeakMap();

/**
 * An `offer` is `{ label, run }`, for a button. A notice replaces the last one, but an offer stays
 * beside any plain notice, so that no news takes its button away.
 */
export function notify(text, offer) {
  const notice = h(offer ? "p.notice.offering" : "p.notice", h("span", text), offer && h("button", { onclick: offer.run }, offer.label));
  const hadFocus = offer && region.contains(document.activeElement);
  for (const old of region.querySelectorAll(offer ? ".notice" : ".notice:not(.offering)")) old.remove();
  region.prepend(notice);
  if (hadFocus) notice.querySelector("button").focus();
  hideLater(notice);
}

export function withdrawOffer() {
  if (region.contains(document.activeElement)) document.querySelector("main").focus();
  region.querySelector(".offering")?.remove();
}

export function clearNotice() {
  region.replaceChildren();
}

/** A notice waits while its tab is hidden, and while the user is at its button or in a dialog that covers it. */
function hideLater(notice) {
  const isOffer = notice.matches(".offering");
  const isWanted = () => notice.matches(":hover, :focus-within") || (isOffer && notice.isConnected && document.querySelector("dialog[open]"));
  const hide = () => (isWanted() ? hideLater(notice) : notice.remove());
  clearTimeout(timers.get(notice));
  if (!document.hidden) timers.set(notice, setTimeout(hide, isOffer ? SHOWN_WITH_BUTTON_MS : SHOWN_MS));
}

document.addEventListener("visibilitychange", () => [...region.children].forEach(hideLater));

/** Whether an error is no news: the user has moved on, or is being asked to sign in. */
export function isMoot(error) {
  return error.name === "AbortError" || error.code === "UNAUTHENTICATED";
}

export function complain(error) {
  if (!isMoot(error)) notify(error.message);
}

/** A handler that ignores further presses while it runs, and reports its failure. */
export function action(run) {
  let isRunning = false;
  return async (event) => {
    if (isRunning) return;
    isRunning = true;
    try {
      await run(event);
    } catch (error) {
      complain(error);
    } finally {
      isRunning = false;
    }
  };
}
