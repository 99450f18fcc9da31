// Tells a finger's drag from a scroll, a tap, a selection and the system's own gestures.
// These are touch events, since only they can leave a touch to the browser after seeing where it goes.

/** A touch that starts this near a side of the window is the system's, which goes back or forward by it. */
const EDGE_PIXELS = 24;
const SLOP_PIXELS = 8;
/** A drag has to be this many times as long along its axis as across it. */
const STRAIGHTNESS = 1.5;
/** Lifting the finger acts from this distance on. So dragging back takes a gesture back. */
export const ACTING_PIXELS = 72;

/**
 * Calls `begin(target, direction)` when a finger starts to move "left", "right", "up" or "down" in `area`.
 * To take the drag, `begin` returns `{ move, end }`. `move` gets the distance along that axis, which is
 * negative to the left and upwards. `end` gets its sign if the drag is to act, and else 0.
 */
export function onDrag(area, begin) {
  let [start, drag, distance] = [null, null, 0];

  function finish(isLifted) {
    drag?.end(isLifted && Math.abs(distance) >= ACTING_PIXELS ? Math.sign(distance) : 0);
    [start, drag, distance] = [null, null, 0];
  }

  function ontouchstart({ touches, target }) {
    finish(false);
    const { clientX: x, clientY: y } = touches[0];
    const isZoomed = visualViewport.scale > 1.01;
    if (touches.length > 1 || isZoomed || x < EDGE_PIXELS || x > innerWidth - EDGE_PIXELS) return;
    start = { x, y, target };
    // The area would not hear of the end if the target were drawn anew meanwhile.
    target.addEventListener("touchend", onLifted, { once: true });
    target.addEventListener("touchcancel", onCancelled, { once: true });
  }

  function ontouchmove(event) {
    if (!start) return;
    const [dx, dy] = [event.touches[0].clientX - start.x, event.touches[0].clientY - start.y];
    if (!drag) {
      if (Math.hypot(dx, dy) < SLOP_PIXELS) return;
      const direction = directionOf(dx, dy);
      start.isSideways = direction === "left" || direction === "right";
      // An event that cannot be cancelled is part of a scroll that has begun.
      const isTaken = !event.cancelable || hasSelection(area) || (start.isSideways && scrollsSideways(start.target, area));
      drag = direction && !isTaken ? begin(start.target, direction) : null;
      if (!drag) return finish(false);
    }
    if (event.cancelable) event.preventDefault();
    distance = start.isSideways ? dx : dy;
    drag.move(distance);
  }

  const [onLifted, onCancelled] = [() => finish(true), () => finish(false)];
  area.addEventListener("touchstart", ontouchstart, { passive: true });
  area.addEventListener("touchmove", ontouchmove, { passive: false });
}

function directionOf(dx, dy) {
  if (Math.abs(dx) > STRAIGHTNESS * Math.abs(dy)) return dx < 0 ? "left" : "right";
  if (Math.abs(dy) > STRAIGHTNESS * Math.abs(dx)) return dy < 0 ? "up" : "down";
  return null;
}

function hasSelection(area) {
  const selection = getSelection();
  return !selection.isCollapsed && area.contains(selection.anchorNode);
}

/** Whether the target is in something with its own use for a sideways drag, such as a wide table or a player. */
function scrollsSideways(target, area) {
  for (let box = target; box && box !== area; box = box.parentElement) {
    if (box.matches("audio, video, input")) return true;
    if (box.scrollWidth > box.clientWidth + 1 && getComputedStyle(box).overflowX === "auto") return true;
  }
  return false;
}
