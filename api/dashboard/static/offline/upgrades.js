// Takes the server's new version of the dashboard by a reload, at a moment when that loses nothing.
import { connection } from "../api/connection.js";
import { library } from "../state/library.js";
import { hasUnstored } from "../state/outbox.js";
import { drafts } from "../state/unsent_notes.js";
import { keepFiles } from "./installing.js";

const OWN_VERSION = import.meta.url.match(/\/dashboard\/at\/(\w+)\//)?.[1];
/** The fields that the user has typed in. */
const typedIn = new Set();
let fetchedVersion = OWN_VERSION;

function isOutdated() {
  return connection.state === "online" && connection.version && connection.version !== OWN_VERSION;
}

function wouldLoseSomething() {
  // A search that has been made is in the address.
  const searches = [...new URLSearchParams(location.hash.split("?")[1]).values()];
  const hasText = [...typedIn].some(({ isConnected, value }) => isConnected && value && !searches.includes(value.trim()));
  const isPlaying = [...document.querySelectorAll("audio, video")].some(({ paused }) => !paused);
  return hasText || isPlaying || drafts.size > 0 || hasUnstored() || document.querySelector("dialog[open], .has-player, .offering");
}

function reloadIfSafe() {
  if (!wouldLoseSomething()) location.reload();
}

/** So that the new version is also the one that opens offline. */
function fetchFiles() {
  if (!isOutdated() || !navigator.serviceWorker?.controller || fetchedVersion === connection.version) return;
  fetchedVersion = connection.version;
  keepFiles().catch(() => {
    fetchedVersion = OWN_VERSION;
  });
}

function noteTyping({ target }) {
  for (const field of typedIn) if (!field.isConnected) typedIn.delete(field);
  if (target.matches("textarea, input:not([type=checkbox], [type=radio], [type=range])")) typedIn.add(target);
}

export function takeUpgrades() {
  addEventListener("input", noteTyping);
  library.addEventListener("loaded", fetchFiles);
  // Once the screens have followed the address, the fields of the last one are gone.
  addEventListener("navigated", () => setTimeout(() => isOutdated() && reloadIfSafe()));
  addEventListener("outdated", reloadIfSafe);
  // Only the reading screens come back as they were. Another may be showing a token, once only.
  document.addEventListener("visibilitychange", () => document.hidden && document.querySelector(".reading") && isOutdated() && reloadIfSafe());
}
