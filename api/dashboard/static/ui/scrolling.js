/**
 * Scrolls to `top` once the content has loaded far enough, unless the user acts first.
 * Returns a function that gives the place to remember, which is `top` until then.
 */
export function scrollWhenReady(scroller, top, signal) {
  const over = new AbortController();
  const growth = new ResizeObserver(scroll);

  function scroll() {
    scroller.scrollTop = top;
    if (scroller.scrollTop >= top - 1) over.abort();
  }

  over.signal.addEventListener("abort", () => growth.disconnect());
  signal.addEventListener("abort", () => over.abort(), { signal: over.signal });
  for (const name of ["wheel", "pointerdown", "keydown"]) addEventListener(name, () => over.abort(), { signal: over.signal, passive: true });
  growth.observe(scroller.firstElementChild);
  if (top) scroll();
  else over.abort();
  return () => (over.signal.aborted ? scroller.scrollTop : top);
}
