// The fields of a feed, and the dialogs that change or delete one.
import { request } from "../../api/client.js";
import { isFetched, isList, library } from "../../state/library.js";
import { afterMarks } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { refuseConflicts, withListEdits } from "../../ui/conflicts.js";
import { cancelButton, confirmFirst, openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { ADDRESS, badInput, changed, checkbox, field, form, wholeNumber } from "../../ui/forms.js";
import { action, notify } from "../../ui/notices.js";
import { masked } from "../../ui/wording.js";
import { plainButton } from "./candidates.js";
import { firstFeedAt } from "./discovering.js";
import { editSelectorsOf } from "./selectors.js";

const SETTINGS = "query($id: ID!) { feed(id: $id) { id url kind title customTitle folders intervalMinutes keepDays fullText contentSelector hideFromUnread isPrivate headerNames } }";
export const KEEP_DAYS = {
  inputmode: "numeric",
  placeholder: "Default",
  hint: "To keep them longer than the server does: up to 36,500, or 0 for ever. A new number also applies to imported articles, which otherwise stay.",
};
export const NEW_FOLDER = { autocomplete: "off", placeholder: "Name, or Outer/Inner" };

export function folderChoices(ticked) {
  const names = [...new Set([...library.folders.map(({ name }) => name), ...ticked])];
  const choices = names.map((name) => checkbox(name, { name: "folder", value: name, checked: ticked.includes(name) }));
  return names.length > 0 && h("fieldset", h("legend", "Folders"), h("div.choices", choices));
}

export function foldersIn(values) {
  return [...values.getAll("folder"), values.get("folders").trim()].filter(Boolean);
}

/** Empty, for a new feed, if none is given. */
export function feedFields(feed, belowAddress) {
  const { url, customTitle, folders = [], intervalMinutes, keepDays, fullText = false, contentSelector, hideFromUnread = false, isPrivate = false, headerNames = [] } = feed ?? {};
  const aboutAddress = feed
    ? "The feed keeps its articles and marks if you change it. If it then leads to another of your feeds, the two are merged."
    : "A site, a feed, a channel or profile, @name@host, a page with a list, JSON, or an article to save.";
  // Saved pages and mail have no address on the web. The hidden fields keep their values.
  const ifFetched = (...fields) => h("div.stack", { hidden: feed && !isFetched(feed) }, fields);
  return [
    ifFetched(field("url", "Address", { ...ADDRESS, value: url && masked(url), hint: aboutAddress })),
    belowAddress,
    field("title", "Name", { value: customTitle, autocomplete: "off", hint: "Leave it empty for the publisher's." }),
    folderChoices(folders),
    h("div.pair",
      field("folders", "New folder", NEW_FOLDER),
      ifFetched(field("intervalMinutes", "Minutes between fetches", { inputmode: "numeric", value: intervalMinutes, placeholder: "Default" })),
    ),
    feed && feed.kind !== "SAVED" && field("keepDays", "Days to keep articles", { ...KEEP_DAYS, value: keepDays }),
    feed?.kind !== "MAIL" && checkbox("Fetch the full text of each new article", { name: "fullText", checked: fullText }),
    checkbox("Hide from Unread", { name: "hideFromUnread", checked: hideFromUnread, hint: "Its articles stay unread in its own list, its folders and views." }),
    checkbox("Private: never show its articles in a published view", {
      name: "isPrivate",
      checked: isPrivate,
      hint: "A feed becomes private by itself when it gets a password, a token or headers.",
    }),
    h("details.more-fields", { open: Boolean(contentSelector), hidden: feed?.kind === "MAIL" }, h("summary", "Say where on a page the article is"),
      field("contentSelector", "Content selector", {
        ...ADDRESS,
        inputmode: "text",
        value: contentSelector,
        placeholder: "article .body",
        hint: "A CSS selector, for a site whose full text comes out wrong. Fetch an article's full text again to try it.",
      }),
    ),
    h("details.more-fields", { hidden: feed && !isFetched(feed) }, h("summary", headerNames.length ? `Sends ${headerNames.join(", ")}` : "Send a cookie or other headers"),
      field("headers", "Headers", {
        ...ADDRESS,
        tag: "textarea",
        inputmode: "text",
        rows: 2,
        placeholder: "Authorization: Bearer …",
        hint: `One a line. They go only to the feed's own site, and are not shown again.${feed ? " Typing any replaces them all." : ""}`,
      }),
      headerNames.length > 0 && checkbox("Stop sending them", { name: "noHeaders" }),
    ),
  ];
}

export function feedInput(values) {
  return {
    url: values.get("url").trim(),
    title: values.get("title").trim() || null,
    folders: foldersIn(values),
    intervalMinutes: numberOrNull(values, "intervalMinutes"),
    fullText: values.has("fullText"),
    contentSelector: values.get("contentSelector").trim() || null,
    hideFromUnread: values.has("hideFromUnread"),
    isPrivate: values.has("isPrivate"),
    headers: headersIn(values.get("headers")) ?? (values.has("noHeaders") ? [] : null),
    ...(values.has("keepDays") && { keepDays: numberOrNull(values, "keepDays") }),
  };
}

function headersIn(text) {
  const lines = text.split("\n").filter((line) => line.trim()).map((line) => line.match(/^([^:]+):(.*)/));
  if (lines.includes(null)) throw badInput("headers", "must each be a name, a colon and a value.");
  return lines.length ? lines.map(([, name, value]) => ({ name, value })) : null;
}

/** The stars in an edited address stand for the password, on the same server only. */
function withPassword(typed, before) {
  const start = (url) => url.match(/^[^/]*\/\/[^/?]*/)?.[0] ?? "";
  if (!start(typed).includes("***@")) return typed;
  if (start(typed) !== start(masked(before))) throw badInput("url", "has *** for its password. Type the password again.");
  return start(before) + typed.slice(start(typed).length);
}

export function numberOrNull(values, name) {
  return values.get(name).trim() ? wholeNumber(values, name) : null;
}

export function updateFeed(id, input) {
  return request("mutation($id: ID!, $input: UpdateFeedInput!) { updateFeed(id: $id, input: $input) { id } }", { id, input });
}

/** Reads the feed afresh, as the library holds few of its settings. */
async function currentFeed(id) {
  return (await request(SETTINGS, { id }, { waits: false })).feed;
}

/** The feed's typed fields, as `feedInput` would give them. */
function typedFields({ url, customTitle, intervalMinutes, keepDays, contentSelector }) {
  return { url: masked(url), title: customTitle, intervalMinutes, keepDays, contentSelector };
}

export async function editFeed({ id }) {
  const feed = await currentFeed(id);
  if (!feed) return notify("That feed has been removed.");
  openDialog("Edit feed", ({ close, signal }) => {
    const toSelectors = isList(feed) && h("div.buttons", plainButton("Edit selectors", action(() => editSelectorsOf(feed))));
    const element = form({ label: "Save", submit, beside: cancelButton(close) }, feedFields(feed, toSelectors));
    const shown = feedInput(new FormData(element));

    async function save(input) {
      // A new address can merge the feed into another, where an unsent mark would not find its article.
      await afterMarks(() => updateFeed(id, input));
      await sync();
      close();
    }

    async function submit(values) {
      const { folders, ...others } = feedInput(values);
      const [input, now] = [changed(shown, others), await currentFeed(id)];
      if (!now) throw new Error("This feed has been removed.");
      refuseConflicts(shown, typedFields(now), input);
      // The API replaces the whole list.
      if (String(folders) !== String(shown.folders)) input.folders = withListEdits(now.folders, shown.folders, folders);
      input.url &&= withPassword(input.url, now.url);
      const warning = input.url && !isList(feed) && (await mergeWarning(id, now.title, input, signal));
      if (warning) confirmFirst({ ...warning, submit: () => save(input) });
      else await save(input);
    }

    return element;
  });
}

/** What to ask before a feed takes an address that leads, or may lead, to another of the user's feeds. */
async function mergeWarning(id, title, { url, headers }, signal) {
  const others = [...library.feeds.values()].filter((feed) => feed.id !== id);
  // The server refuses the very address of another feed, but merges with one that it leads to.
  if (!others.length || others.some((feed) => feed.url === url)) return null;
  const found = await firstFeedAt(url, headers, signal);
  const outcome = [h("strong", h("bdi", title)), " becomes part of it, with its articles, marks and folders. This cannot be undone."];
  if (!found) {
    return { title: "Change the address unchecked?", text: ["Where it leads could not be found out. If that is another feed that you follow, ", outcome], label: "Change it" };
  }
  if (!found.feed || found.feed.id === id) return null;
  return { title: "Merge the two feeds?", text: ["That address leads to ", h("strong", h("bdi", found.feed.title)), ", which you follow. ", outcome], label: "Merge" };
}
