// What the user can take back, the latest first, until the page is reloaded.
import { sleep } from "../api/polling.js";
import { action, isMoot, notify, withdrawOffer } from "./notices.js";

/** A press that comes sooner than this after the result is shown is taken for a slip of the hand. */
export const SETTLING_MS = 1000;
const steps = [];

/** Says what was done, with an Undo button. `takeBack` resolves to the words for its result. */
export function offerUndo(text, takeBack) {
  steps.push(takeBack);
  notify(text, OFFER);
}

function canUndo() {
  return steps.length > 0;
}

export const undo = action(async () => {
  const takeBack = steps.at(-1);
  if (!takeBack) return notify("There is nothing to undo.");
  notify("Undoing.");
  try {
    notify(await takeBack());
  } catch (error) {
    if (!isMoot(error)) notify(error.message, OFFER);
    return;
  }
  if (steps.at(-1) === takeBack) withdrawOffer();
  steps.splice(steps.indexOf(takeBack), 1);
  if (canUndo()) await sleep(SETTLING_MS);
});

const OFFER = { label: "Undo", run: undo };
/** For a toolbar, where it outlasts the notice. */
export const UNDO = { label: "Undo the last step", icon: "undo", key: "z", place: "wide", when: canUndo, run: undo };
