// Files that hold more than a list of feeds. The worker imports them, and this follows it.
import { ApiError, userHeader } from "../../api/client.js";
import { poll } from "../../api/polling.js";
import { h } from "../../ui/dom.js";
import { badInput } from "../../ui/forms.js";
import { entry } from "../../ui/panels.js";
import { count, masked } from "../../ui/wording.js";

const MOST_BYTES = 512 * 2 ** 20;

/** A ZIP, gzip, JSON, CSV or other list of articles or pages, or OPML with a reader's own attributes. */
export function needsWorker(text) {
  const isOtherList = /^\s*[^\s<].*[,;\t|]|time_added=|<articles[\s>]|export\s*<\/title>|netscape-bookmark/im.test(text.slice(0, 4096));
  return /^(PK|\x1f|\s*[[{])|\s(miniflux|frss|feedloom):\w+=/.test(text) || (isOtherList && !/<opml/i.test(text));
}

async function call(query, options) {
  let reply;
  try {
    const response = await fetch(`import${query}`, { headers: userHeader(), ...options });
    reply = response.status === 413 ? { errors: [{ message: "The proxy in front of the server takes no file of this size." }] } : await response.json();
  } catch {
    options.signal?.throwIfAborted();
    throw new ApiError("The server cannot be reached. Check your connection and try again.", { code: "UNAVAILABLE" });
  }
  if (reply.errors) throw new ApiError(reply.errors[0].message, reply.errors[0].extensions);
  return reply.data;
}

export function upload(file, keepsHistory) {
  if (file.size > MOST_BYTES) throw badInput("opml", "is larger than 512 MB. The operator can import a larger one on the server.");
  return call(keepsHistory ? "?keep_history=1" : "", { method: "PUT", body: file });
}

export async function runningImport(signal) {
  const state = await call("", { signal });
  return state?.status === "PENDING" ? state : null;
}

export function followImport(first, drawFetches, { show, close, signal }) {
  const status = h("p", { role: "status" }, counts(first));
  const done = () => h("div.buttons", h("button.button.primary", { onclick: close }, "Done"));
  show(status, h("progress", { "aria-label": "Importing" }), h("p.details", "Importing. You need not wait."), done());

  async function look() {
    const state = await call("", { signal });
    if (!state) return true; // another tab is sending a file in its place
    status.textContent = counts(state);
    if (state.status === "PENDING") return false;
    show(status, drawFetches(), ...outcome(state), done());
    return true;
  }

  poll(look, signal, { first: 500, longest: 4000 });
}

function counts(state) {
  const feeds = feedCounts(state.feeds_added, state.feeds_existing, state.feeds_rejected);
  return `${feeds} ${added(state.articles_added, "article", { "already here": state.articles_existing })}`;
}

export function feedCounts(number, existing, rejected) {
  return added(number, "feed", { "already followed": existing, rejected });
}

/** Of the `others`, it names only those that there are. */
function added(number, noun, others) {
  const rest = Object.entries(others).filter(([, n]) => n > 0).map(([what, n]) => `, ${n.toLocaleString()} ${what}`);
  return `${count(number, noun)} added${rest.join("")}.`;
}

export function rejectedRow({ url, reason }) {
  return entry(masked(url), reason.replace(/^url /, "The address "));
}

export function leftBehindList(rows) {
  return rows.length > 0 && [h("h3", "Left behind"), h("ul.entries.short", { tabindex: 0, "aria-label": "Left behind" }, rows)];
}

function outcome({ error, notes, rejected, feeds_completed, feeds_rejected, left_behind }) {
  const unlisted = feeds_rejected - rejected.length;
  const left = [
    ...Object.entries(left_behind).map(([reason, { count: number, examples }]) =>
      entry(`${reason} (${number.toLocaleString()})`, examples.map((text) => h("bdi.example", text))),
    ),
    ...rejected.map(rejectedRow),
  ];
  return [
    error && h("p.error", { role: "alert" }, error.replace(/^(file|opml) /, "The file ")),
    leftBehindList(left),
    unlisted > 0 && h("p.details", `And ${count(unlisted, "more rejected feed")}.`),
    feeds_completed > 0 && h("p.details", `${count(feeds_completed, "feed")} that you already followed took missing settings.`),
    ...notes.map((note) => h("p.details", note)),
  ];
}
