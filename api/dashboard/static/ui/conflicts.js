// What an open form does about values that were changed elsewhere meanwhile.
import { badInput } from "./forms.js";

/**
 * Refuses to save a field that both the user and someone else have changed, and says what it holds `now`.
 * It notes that value in `known`, so that saving again replaces it. `describers` word a value, by field.
 */
export function refuseConflicts(known, now, edits, describers = {}) {
  for (const name of Object.keys(edits).filter((name) => name in now)) {
    const [before, theirs, mine] = [known, now, edits].map((values) => JSON.stringify(values[name]));
    if (theirs === before || theirs === mine) continue;
    known[name] = now[name];
    const value = describers[name]?.(now[name]) ?? now[name];
    throw badInput(name, `was ${value === null ? "emptied" : `changed to “${value}”`} elsewhere. Save again to replace that with yours.`);
  }
}

/** Applies to a list as it is `now` what the user has added to, and removed from, the list that was `shown`. */
export function withListEdits(now, shown, wanted) {
  const kept = now.filter((entry) => wanted.includes(entry) || !shown.includes(entry));
  return [...new Set([...kept, ...wanted.filter((entry) => !shown.includes(entry))])];
}
