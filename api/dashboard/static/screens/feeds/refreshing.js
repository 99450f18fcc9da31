// Asking for feeds to be fetched now, and saying what will come of it.
import { request } from "../../api/client.js";
import { notify } from "../../ui/notices.js";
import { count, fullDate } from "../../ui/wording.js";

const REFRESH = "mutation($ids: [ID!]) { refresh(feedIds: $ids) { queued waiting passedOver { reason } } }";
const WAIT = "query($id: ID!) { feed(id: $id) { waitsUntil } }";
export const PASSED_OVER = {
  PAUSED: "This feed is paused. Resume it first.",
  BLOCKED: "This feed stays blocked until an admin unblocks its domain.",
  BROKEN: "A broken feed is not refreshed. Reset it to try again.",
  NOT_FETCHED: "This feed has no address to check.",
  NOT_FOUND: "That feed has been removed.",
};

export function aboutWait(waitsUntil) {
  return `The site has asked for no requests before ${fullDate(waitsUntil)}.`;
}

/** Without `ids`, it refreshes every feed. */
export async function refreshFeeds(ids) {
  const { queued, waiting, passedOver } = (await request(REFRESH, { ids })).refresh;
  if (ids?.length === 1) {
    if (!queued) return notify(PASSED_OVER[passedOver[0].reason]);
    const waitsUntil = waiting > 0 && (await request(WAIT, { id: ids[0] }, { waits: false })).feed?.waitsUntil;
    if (waitsUntil) return notify(aboutWait(waitsUntil));
  }
  const later = waiting > 0 ? ` ${count(waiting, "feed")} must wait, at the site's request.` : "";
  notify(`Checking ${count(queued - waiting, "feed")} for new articles.${later}`);
}
