import { sectioned } from "../../shell/sections.js";
import { setTitle } from "../../shell/router.js";
import { session } from "../../state/session.js";
import { blank, page } from "../../ui/panels.js";
import { domains } from "./domains.js";
import { health } from "./health.js";
import { settings } from "./settings.js";
import { sources } from "./sources.js";
import { users } from "./users.js";

export function admin(signal) {
  if (!session.user.isAdmin) {
    setTitle("Admin");
    return { element: page("Admin", null, blank("admin", "Admins only", "Your account is not an admin's.")) };
  }
  return sectioned("Admin", [
    ["health", "Health", health],
    ["settings", "Settings", settings],
    ["users", "Users", users],
    ["sources", "Broken", sources],
    ["domains", "Blocked", domains],
  ], signal);
}
