/**
 * Scrolls to `top` once the content has loaded far enough, unless the user acts first.
 * Returns a function that gives the place to remember, which is `top` until then.
 * `locate` can tell where that place is now, in content whose height has changed.
 */
export function scrollWhenReady(scroller, top, signal, locate = () => top) {
  const over = new AbortController();
  const growth = new ResizeObserver(scroll);

  function scroll() {
    const now = locate();
    scroller.scrollTop = now;
    if (scroller.scrollTop >= now - 1) over.abort();
  }

  over.signal.addEventListener("abort", () => growth.disconnect());
  signal.addEventListener("abort", () => over.abort(), { signal: over.signal });
  for (const name of ["wheel", "pointerdown", "keydown"]) addEventListener(name, () => over.abort(), { signal: over.signal, passive: true });
  growth.observe(scroller.firstElementChild);
  if (top) scroll();
  else over.abort();
  return () => (over.signal.aborted ? scroller.scrollTop : top);
}
