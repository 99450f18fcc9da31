// Short messages at the foot of the window, which screen readers speak.
import { h } from "./dom.js";

const [SHOWN_MS, SHOWN_WITH_BUTTON_MS] = [6000, 20_000];
const region = document.getElementById("notices");
let timer;

/** An `offer` is `{ label, run }`, for a button. */
export function notify(text, offer) {
  region.replaceChildren(h("p.notice", h("span", text), offer && h("button", { onclick: offer.run }, offer.label)));
  hideLater();
}

export function clearNotice() {
  region.replaceChildren();
}

/** It waits while its tab is hidden, and while the user is at its button. */
function hideLater() {
  const hide = () => (region.matches(":hover, :focus-within") ? hideLater() : clearNotice());
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(hide, region.querySelector("button") ? SHOWN_WITH_BUTTON_MS : SHOWN_MS);
}

document.addEventListener("visibilitychange", hideLater);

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
