// Short messages at the foot of the window, which screen readers speak.
import { h } from "./dom.js";

const SHOWN_MS = 6000;
let timer;

export function notify(text) {
  const region = document.getElementById("notices");
  region.replaceChildren(h("p.notice", text));
  clearTimeout(timer);
  // In a hidden tab it waits to be seen.
  if (!document.hidden) timer = setTimeout(() => region.replaceChildren(), SHOWN_MS);
}

document.addEventListener("visibilitychange", () => {
  const text = document.getElementById("notices").textContent;
  if (text) notify(text);
});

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
