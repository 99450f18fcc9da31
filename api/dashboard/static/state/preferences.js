// Choices that belong to this browser. They last for the visit alone where storage is refused.
const KEY = "feedloom";

export const preferences = { theme: "system", keys: true, speed: 1, ...stored() };

function stored() {
  try {
    return JSON.parse(localStorage.getItem(KEY));
  } catch {
    return {};
  }
}

/** Stores the changes alone, as another tab may have made others. */
export function prefer(changes) {
  Object.assign(preferences, changes);
  applyTheme();
  try {
    localStorage.setItem(KEY, JSON.stringify({ ...stored(), ...changes }));
  } catch {}
}

export function applyTheme() {
  document.documentElement.dataset.theme = preferences.theme;
}
