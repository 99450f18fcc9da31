// Which parts of the sidebar the user has folded or unfolded, in this browser.
import { prefer, preferences } from "./preferences.js";
import { OWN_PATH, session } from "./session.js";

const MOST_KEPT = 500;

/** The names of one `kind` that are not as they start out: open folders, or closed groups. */
export function toggled(kind) {
  return preferences[keyOf(kind)] ?? [];
}

export function toggle(kind, name) {
  const others = toggled(kind).filter((one) => one !== name);
  prefer({ [keyOf(kind)]: toggled(kind).includes(name) ? others : [name, ...others].slice(0, MOST_KEPT) });
}

/** A folder's name is the user's own, so it does not stay in a browser that they have left. */
export function dropOpenFoldersExceptOf(user) {
  for (const key of Object.keys(preferences)) {
    const [, userId, path] = key.match(/^folders of (\d+)(.*)$/) ?? [];
    if (path === OWN_PATH && userId !== user?.id) prefer({ [key]: undefined });
  }
}

function keyOf(kind) {
  return `${kind} of ${session.user.id}${OWN_PATH}`;
}
