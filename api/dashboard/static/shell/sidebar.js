import { fetched } from "../api/modules.js";
import { signOut } from "../offline/leaving.js";
import { library } from "../state/library.js";
import { session } from "../state/session.js";
import { h, set } from "../ui/dom.js";
import { brand, icon, iconButton } from "../ui/icons.js";
import { action } from "../ui/notices.js";
import { showKeys } from "./keys.js";
import { link, route } from "./router.js";
import { place, tree } from "./tree.js";

export const addFeed = action(async () => (await fetched(import("../screens/feeds/adding.js"))).addFeed());

export function sidebar(signal) {
  const places = tree(drawCurrent, signal);
  const admin = place({ href: link("admin") }, icon("admin"), "Admin");
  const trouble = h("p.out-of-date", { role: "status" });
  const element = h("nav.sidebar", { "aria-label": "Main" },
    h("div.sidebar-head", brand(), iconButton("add", "Add a feed", { onclick: addFeed })),
    places.element,
    trouble,
    h("div.sidebar-foot",
      place({ href: link("feeds") }, icon("feeds"), "Manage feeds"),
      place({ href: link("account") }, icon("account"), "Account"),
      admin,
      h("div.signed-in",
        h("span.label", session.user.email),
        iconButton("keys", "Keyboard shortcuts", { onclick: showKeys }),
        !session.server.signedInByProxy && iconButton("signOut", "Sign out", { onclick: action(signOut) }),
      ),
    ),
  );

  function drawCurrent() {
    const { path, params: { feed, folder, view, tag, show } } = route();
    const scope = feed || folder || view || tag ? { feed, folder, view, tag } : { show };
    const current = link(path, path === "read" ? scope : {});
    for (const one of element.querySelectorAll("a.place")) {
      set(one, { "aria-current": one.dataset.key === current ? "page" : null });
    }
  }

  function drawFoot() {
    admin.hidden = !session.user.isAdmin;
    const text = library.error ? `Not up to date. ${library.error.message}` : "";
    if (trouble.textContent !== text) trouble.textContent = text;
  }

  function onNavigated() {
    drawCurrent();
    places.element.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  addEventListener("navigated", onNavigated, { signal });
  library.addEventListener("loaded", drawFoot, { signal });
  drawFoot();
  places.draw();
  return element;
}
