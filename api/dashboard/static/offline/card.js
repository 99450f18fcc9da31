// The card under Account that turns reading offline on and off, and says what the device holds.
import { library } from "../state/library.js";
import { h } from "../ui/dom.js";
import { checkbox } from "../ui/forms.js";
import { complain } from "../ui/notices.js";
import { card } from "../ui/panels.js";
import { count } from "../ui/wording.js";
import { canWorkOffline } from "./installing.js";
import { chooseCopy, progress, wantsCopy } from "./keeping.js";
import { LIMIT_BYTES, isDeviceFull } from "./room.js";

const ABOUT = `Keeps your stars, saved pages, Today and the newest unread articles on this device, with their pictures, in at most ${LIMIT_BYTES / 1e6} MB. Signing out wipes them.`;

export function offlineCard(signal) {
  if (!canWorkOffline) return card("Reading offline", "This needs HTTPS, and a window that is not private.");
  const status = h("p.hint", { role: "status" });
  const choice = checkbox("Keep articles on this device", { onchange: ({ target }) => chooseCopy(target.checked).catch(complain) });

  function draw() {
    choice.querySelector("input").checked = wantsCopy();
    status.hidden = !wantsCopy();
    status.textContent = described(progress);
  }

  library.addEventListener("copy", draw, { signal });
  draw();
  return card("Reading offline", ABOUT, choice, status);
}

function described(news) {
  if (!news || news.error?.isOffline) return "The copy is being brought up to date, whenever there is a network.";
  if (news.error) return `The copy is not up to date. ${news.error.name === "QuotaExceededError" ? "This device is full." : news.error.message}`;
  const held = `${count(news.articles, "article")} in ${Math.ceil(news.bytes / 1e6)} MB`;
  if (news.isUnfinished) return `Still fetching: ${held} so far.`;
  return `Ready: ${held}.${isDeviceFull() ? " This device has no room for more." : ""}`;
}
