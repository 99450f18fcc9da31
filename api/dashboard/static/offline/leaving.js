// Signing out, which works offline too, and clearing the device of a user who has left it.
import { request } from "../api/client.js";
import { sendMarks } from "../state/marks.js";
import { dropPlacesExceptOf } from "../state/places.js";
import { ownName, session } from "../state/session.js";
import { dropOpenFoldersExceptOf } from "../state/toggles.js";
import { dropNotesExceptOf, unsentNotes } from "../state/unsent_notes.js";
import { confirmFirst } from "../ui/dialogs.js";
import { count } from "../ui/wording.js";
import { isCopyOf, wipeCopy } from "./copy.js";
import { sendNotes } from "./notes.js";

/** Holds the ID of a user who has signed out offline. Only the server can end their cookie. */
const OWED = ownName("signing-out");
/** Holds the ID of the user whose pictures may be in the browser's own cache. */
const CACHED_FOR = ownName("cached-for");

/** Tells the other tabs the ID of whoever signs in, and null when they sign out. */
export const signIns = new BroadcastChannel(ownName("sign-ins"));

export async function signOut() {
  await sendMarks();
  await sendNotes();
  const { length } = unsentNotes();
  if (!length) return leave();
  const text = `The server does not have your changes to ${count(length, "note")} yet. Signing out now discards them.`;
  confirmFirst({ title: "Sign out?", text, label: "Sign out and discard", submit: leave });
}

async function leave() {
  try {
    await logOut(session.user.id);
  } catch (error) {
    if (!error.isOffline) throw error;
    localStorage.setItem(OWED, session.user.id);
  }
  await forgetUser();
  location.replace("./");
}

function logOut(userId) {
  return request("mutation { logout }", {}, { headers: { "Feedloom-User": userId } });
}

/** Rejects while the server has yet to hear of a sign-out, so that nobody gets in with that cookie. */
export async function finishSigningOut() {
  const userId = owed();
  if (!userId) return;
  try {
    await logOut(userId);
  } catch (error) {
    if (error.isOffline) Object.assign(error, { heading: "Signed out", message: "You are signed out on this device. Signing in needs the network." });
    if (error.code !== "UNAUTHENTICATED") throw error;
  }
  localStorage.removeItem(OWED);
}

function owed() {
  try {
    return localStorage.getItem(OWED);
  } catch {
    return null;
  }
}

/** Unsent marks stay for the user's next sign-in. They hold no text. */
export async function forgetUser() {
  dropOpenFoldersExceptOf(null);
  dropNotesExceptOf(null);
  await wipeCopy();
  signIns.postMessage(null);
}

export async function forgetOthers(user) {
  dropOpenFoldersExceptOf(user);
  dropPlacesExceptOf(user);
  dropNotesExceptOf(user);
  dropCachedPicturesExceptOf(user);
  if (!(await isCopyOf(user))) await wipeCopy();
}

/** Only a reply of the server can empty the browser's own cache. That can take seconds, so nothing waits for it. */
export function dropCachedPicturesExceptOf(user) {
  try {
    const last = localStorage.getItem(CACHED_FOR);
    localStorage.setItem(CACHED_FOR, user?.id ?? "");
    if (!last || last === user?.id) return;
    const leaveForNextStart = () => localStorage.setItem(CACHED_FOR, last);
    fetch("dashboard/clear-cache", { method: "POST", keepalive: true, redirect: "error" }).then(({ ok }) => ok || leaveForNextStart(), leaveForNextStart);
  } catch {}
}
