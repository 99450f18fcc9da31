import { ARTICLE_ACTIONS } from "../screens/reading/actions.js";
import { prefer, preferences } from "../state/preferences.js";
import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { checkbox } from "../ui/forms.js";
import { keyName } from "../ui/toolbar.js";

const MEANINGS = [
  ...ARTICLE_ACTIONS.filter(({ key }) => key).map(({ key, label }) => [keyName(key), label]),
  ["+ -", "Larger or smaller text"],
  ["n", "Next feed with unread articles; in Today, next topic"],
  ["p", "Previous such feed or topic"],
  ["d", "In Today: done with this topic"],
  ["r", "Refresh"],
  [".", "Show new articles"],
  ["Shift A", "Mark all read; in Today, the rest"],
  ["z", "Undo"],
  ["/", "Search"],
  ["g", "Go to the sidebar, and back; the arrows move in it"],
  ["?", "These keys"],
];

// Any other key acts once, however long it is held down.
const REPEATING = ["j", "k", "n", "p", "+", "=", "-"];

/** `handlers` go by the key's name, and rest while the user types or a dialog is open. */
export function onKeys(handlers, signal) {
  const onkeydown = (event) => {
    const isForUs = Object.hasOwn(handlers, event.key) && (preferences.keys || event.key === "Escape");
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    const isTaken = event.target.matches("input:not([type=checkbox]), select, textarea") || isCovered(event.key);
    const isCapsLock = event.key === "A" && !event.shiftKey;
    if (!isForUs || isChord || isTaken || isCapsLock) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.includes(event.key)) handlers[event.key]();
  };
  document.addEventListener("keydown", onkeydown, { signal, capture: true });
}

/** By a dialog, or by a phone's sidebar, which `g` leaves again. It does not search the page, which may hold thousands of rows. */
function isCovered(key) {
  return [...document.body.children].some(({ open }) => open) || (document.querySelector("main").inert && key !== "g");
}

export function showKeys() {
  const onchange = (event) => prefer({ keys: event.target.checked });
  openDialog("Keyboard", () => [
    checkbox("Use single-key shortcuts", { checked: preferences.keys, onchange }),
    h("dl.keys", MEANINGS.map(([key, meaning]) => [h("dt", key.split(" ").map((one) => h("kbd", one))), h("dd", meaning)])),
  ]);
}
