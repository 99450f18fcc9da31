// The column that a list stands in. On a phone its top floats over the list, and gives way on scrolling.
import { h } from "../../ui/dom.js";

/** The scroll has to go this far one way before the top follows, so that a trembling finger does not move it. */
const TURNING_PIXELS = 16;

/** `top` is what stands above the list, and `listed` is the element that holds the list's scroller. */
export function listColumn(top, listed, signal) {
  const above = h("div.list-top", top);
  const column = h("div.list", above, listed);
  const sizes = new ResizeObserver(() => column.style.setProperty("--top", `${above.offsetHeight}px`));
  let turnedAt = 0;

  function onscroll({ target: { scrollTop, scrollHeight, clientHeight } }) {
    const at = Math.min(scrollTop, scrollHeight - clientHeight); // iOS scrolls past the end, and bounces back
    const isNearStart = at <= above.offsetHeight;
    if (!isNearStart && Math.abs(at - turnedAt) < TURNING_PIXELS) return;
    above.classList.toggle("away", !isNearStart && at > turnedAt);
    turnedAt = at;
  }

  listed.addEventListener("scroll", onscroll, { capture: true });
  new MutationObserver(() => listed.firstElementChild?.scrollTop || above.classList.remove("away")).observe(listed, { childList: true });
  sizes.observe(above);
  signal.addEventListener("abort", () => sizes.disconnect());
  return column;
}
