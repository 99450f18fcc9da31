import { prefer, preferences } from "../state/preferences.js";
import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { checkbox } from "../ui/forms.js";

const MEANINGS = [
  ["j", "Next article"],
  ["k", "Previous article"],
  ["s", "Star or unstar"],
  ["m", "Mark read or unread"],
  ["t", "Tag"],
  ["f", "Fetch the full text"],
  ["o", "Open the original"],
  ["/", "Search"],
  ["Esc", "Back to the list"],
  ["?", "These keys"],
];

/** `handlers` go by the key's name, and rest while the user types or a dialog is open. */
export function onKeys(handlers, signal) {
  const onkeydown = (event) => {
    const isForUs = Object.hasOwn(handlers, event.key) && (preferences.keys || event.key === "Escape");
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    const isTaken = event.target.matches("input, select, textarea") || document.querySelector("dialog[open], main[inert]");
    if (!isForUs || isChord || isTaken) return;
    event.preventDefault();
    handlers[event.key]();
  };
  document.addEventListener("keydown", onkeydown, { signal, capture: true });
}

export function showKeys() {
  const onchange = (event) => prefer({ keys: event.target.checked });
  openDialog("Keyboard", () => [
    h("dl.keys", MEANINGS.map(([key, meaning]) => [h("dt", h("kbd", key)), h("dd", meaning)])),
    checkbox("Use single-key shortcuts", { checked: preferences.keys, onchange }),
  ]);
}
