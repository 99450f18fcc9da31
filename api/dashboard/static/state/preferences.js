// Choices that belong to this browser. They last for the visit alone where storage is refused.
const KEY = "feedloom";

export const preferences = { theme: "system", keys: true, speed: 1, textSize: 1, oldestFirst: false, compact: false, readOnScroll: false, ...stored() };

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
  applyLook();
  try {
    localStorage.setItem(KEY, JSON.stringify({ ...stored(), ...changes }));
  } catch {}
}

export function applyLook() {
  const root = document.documentElement;
  root.dataset.theme = preferences.theme;
  root.style.setProperty("--text-size", preferences.textSize);
  root.classList.toggle("compact", preferences.compact);
  root.classList.toggle("read-on-scroll", preferences.readOnScroll);
  // A phone's status bar takes the page's colour.
  document.querySelector("meta[name=theme-color]").content = getComputedStyle(document.body).backgroundColor;
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", applyLook);
