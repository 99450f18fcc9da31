import { successive } from "../../api/polling.js";
import { setTitle } from "../../shell/router.js";
import { sectioned } from "../../shell/sections.js";
import { library } from "../../state/library.js";
import { session } from "../../state/session.js";
import { h, redrawer } from "../../ui/dom.js";
import { blank, page } from "../../ui/panels.js";
import { domains } from "./domains.js";
import { health } from "./health.js";
import { settings } from "./settings.js";
import { sources } from "./sources.js";
import { users } from "./users.js";

const SECTIONS = [
  ["health", "Health", health],
  ["settings", "Settings", settings],
  ["users", "Users", users],
  ["sources", "Broken", sources],
  ["domains", "Blocked", domains],
];

/** It opens and shuts as the user's rights change. */
export function admin(signal) {
  const nextSignal = successive(signal);
  const element = h("div");
  const redraw = redrawer(element);
  let shown;
  const draw = () => redraw(session.user.isAdmin, () => {
    const current = nextSignal();
    shown = session.user.isAdmin ? sectioned("Admin", SECTIONS, current) : refusal();
    return shown.element;
  });
  library.addEventListener("loaded", draw, { signal });
  draw();
  return { element, update: () => shown.update?.() };
}

function refusal() {
  setTitle("Admin");
  return { element: page("Admin", null, blank("admin", "Admins only", "Your account is not an admin's.")) };
}
