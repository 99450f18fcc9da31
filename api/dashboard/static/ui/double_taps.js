// Makes a double tap act once. Its second tap would land on whatever the first has put there: Resume
// in place of Pause, the next row's button, or the button that confirms a dialog.

const [LONGEST_GAP_MS, FURTHEST_PIXELS] = [400, 24];
// A second tap on the same one of these plainly undoes the first.
const SWITCHES = "input, select, textarea, label, summary, [aria-pressed], [aria-expanded]";
// These are meant to be pressed many times in a row.
const STEPPERS = "[data-repeats]";

export function ignoreDoubleTaps() {
  let [previous, latest] = [null, null];

  /** Not every browser counts a finger's taps in `detail`, which is 0 for a key or a script. */
  function isSecondTap({ detail }) {
    if (!detail || !previous) return false;
    if (latest.pointerType !== "touch") return detail > 1;
    const distance = Math.hypot(latest.clientX - previous.clientX, latest.clientY - previous.clientY);
    return latest.timeStamp - previous.timeStamp < LONGEST_GAP_MS && distance < FURTHEST_PIXELS;
  }

  function onclick(event) {
    if (!isSecondTap(event) || event.target.closest(STEPPERS)) return;
    const pressedSwitch = latest.target.closest(SWITCHES);
    if (pressedSwitch && pressedSwitch === previous.target.closest(SWITCHES)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  /** Enter, held down, would press one button after another. */
  function onkeydown(event) {
    if (event.repeat && event.key === "Enter" && !event.target.matches(`textarea, ${STEPPERS}`)) event.preventDefault();
  }

  const first = { capture: true };
  addEventListener("pointerdown", (event) => ([previous, latest] = [latest, event]), first);
  addEventListener("pointercancel", () => ([previous, latest] = [null, null]), first); // it was a scroll
  addEventListener("click", onclick, first);
  addEventListener("keydown", onkeydown, first);
}
