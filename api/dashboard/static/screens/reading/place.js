// The reader's place in an article. It is measured from the last picture above it, since the pictures
// that the server has, and so the height of all that is above, may be others when the reader comes back.
import { scrollWhenReady } from "../../ui/scrolling.js";

/** Goes to a place, if one is given. Returns a function that gives the place to remember. */
export function keepPlace(scroller, { top = 0, landmark } = {}, signal) {
  const pictures = () => [...scroller.querySelectorAll("[data-picture]")].filter((picture) => picture.getClientRects().length);
  const withUrl = (url) => pictures().filter(({ dataset }) => dataset.picture === url);
  const pixelsPast = (picture) => scroller.getBoundingClientRect().top - picture.getBoundingClientRect().bottom;

  function locate() {
    const picture = landmark && withUrl(landmark.url)[landmark.index];
    return picture ? scroller.scrollTop - pixelsPast(picture) + landmark.past : top;
  }

  function lastPassed() {
    const picture = pictures().findLast((one) => pixelsPast(one) >= 0);
    const url = picture?.dataset.picture;
    return picture && { url, index: withUrl(url).indexOf(picture), past: pixelsPast(picture) };
  }

  const scrolled = scrollWhenReady(scroller, top, signal, locate);
  const isOnTheWay = () => scrolled() !== scroller.scrollTop;
  return () => ({ top: scrolled(), landmark: isOnTheWay() ? landmark : lastPassed() });
}
