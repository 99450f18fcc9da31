// Where the user was at each step of this tab's history, so that a reload or Back can return there.
import { ownName, session } from "./session.js";

const MOST_KEPT = 30;
let places;

function known() {
  try {
    places ??= new Map(JSON.parse(sessionStorage.getItem(storageKey())));
  } catch {
    places = new Map();
  }
  return places;
}

function storageKey() {
  return ownName(`places.${session.user.id}`);
}

export function recall(key) {
  return known().get(key) ?? {};
}

export function remember(key, changes) {
  const place = { ...recall(key), ...changes };
  places.delete(key);
  places = new Map([...places, [key, place]].slice(-MOST_KEPT));
  try {
    sessionStorage.setItem(storageKey(), JSON.stringify([...places]));
  } catch {}
}

export function dropPlacesExceptOf(user) {
  try {
    const others = Object.keys(sessionStorage).filter((key) => key.startsWith(ownName("places.")) && key !== ownName(`places.${user.id}`));
    for (const key of others) sessionStorage.removeItem(key);
  } catch {}
}

/** Calls `save` whenever the page may be about to go. A phone ends a hidden tab without notice. */
export function beforePageGoes(save, signal) {
  addEventListener("pagehide", save, { signal });
  document.addEventListener("visibilitychange", () => document.hidden && save(), { signal });
}
