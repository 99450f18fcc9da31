// The fields of a feed, and the dialogs that change or delete one.
import { request } from "../../api/client.js";
import { library } from "../../state/library.js";
import { sync } from "../../state/sync.js";
import { cancelButton, confirmFirst, openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { ADDRESS, badInput, changed, checkbox, field, form, wholeNumber } from "../../ui/forms.js";
import { notify } from "../../ui/notices.js";
import { masked } from "../../ui/wording.js";
import { followedAt } from "./discovering.js";

const SETTINGS = "query($id: ID!) { feed(id: $id) { url title customTitle folders intervalMinutes keepDays fullText headerNames } }";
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
  const { url, customTitle, folders = [], intervalMinutes, keepDays, fullText = false, headerNames = [] } = feed ?? {};
  const aboutAddress = feed
    ? "The feed keeps its articles and marks if you change it. If it then leads to another of your feeds, the two are merged."
    : "A site, a feed, a channel or profile, or @name@host.";
  return [
    field("url", "Address", { ...ADDRESS, value: url && masked(url), hint: aboutAddress }),
    belowAddress,
    field("title", "Name", { value: customTitle, autocomplete: "off", hint: "Leave it empty for the publisher's." }),
    folderChoices(folders),
    h("div.pair",
      field("folders", "New folder", NEW_FOLDER),
      field("intervalMinutes", "Minutes between fetches", { inputmode: "numeric", value: intervalMinutes, placeholder: "Default" }),
    ),
    feed && field("keepDays", "Days to keep articles", {
      inputmode: "numeric",
      value: keepDays,
      placeholder: "Default",
      hint: "To keep them longer than the server does: up to 36,500, or 0 for ever.",
    }),
    checkbox("Fetch the full text of each new article", { name: "fullText", checked: fullText }),
    h("details.more-fields", h("summary", headerNames.length ? `Sends ${headerNames.join(", ")}` : "Private feed"),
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

function numberOrNull(values, name) {
  return values.get(name).trim() ? wholeNumber(values, name) : null;
}

export function updateFeed(id, input) {
  return request("mutation($id: ID!, $input: UpdateFeedInput!) { updateFeed(id: $id, input: $input) { id } }", { id, input });
}

/** Reads the feed afresh, as the library holds few of its settings. */
export async function editFeed({ id }) {
  const { feed } = await request(SETTINGS, { id }, { waits: false });
  if (!feed) return notify("That feed has been removed.");
  openDialog("Edit feed", ({ close, signal }) => {
    const element = form({ label: "Save", submit, beside: cancelButton(close) }, feedFields(feed));
    const shown = feedInput(new FormData(element));

    async function save(input) {
      await updateFeed(id, input);
      await sync();
      close();
    }

    async function submit(values) {
      const { folders, ...others } = feedInput(values);
      const input = { ...changed(shown, others), ...(await folderInput(id, shown.folders, folders)) };
      input.url &&= withPassword(input.url, feed.url);
      // The server refuses the very address of another feed, but merges with one that it leads to.
      const isOwnAddress = [...library.feeds.values()].some(({ url }) => url === input.url);
      const other = input.url && !isOwnAddress && (await followedAt(input.url, input.headers, signal));
      if (!other || other.id === id) return save(input);
      confirmFirst({
        title: "Merge the two feeds?",
        text: ["That address leads to ", h("strong", h("bdi", other.title)), ", which you follow. ", h("strong", h("bdi", feed.title)),
          " becomes part of it, with its articles, marks and folders. This cannot be undone."],
        label: "Merge",
        submit: () => save(input),
      });
    }

    return element;
  });
}

/** The API replaces the whole list, so the user's ticks are applied to the list as it is now. */
async function folderInput(id, shown, wanted) {
  const added = wanted.filter((name) => !shown.includes(name));
  const removed = shown.filter((name) => !wanted.includes(name));
  if (!added.length && !removed.length) return {};
  const { feed } = await request("query($id: ID!) { feed(id: $id) { folders } }", { id }, { waits: false });
  const kept = (feed?.folders ?? []).filter((name) => !removed.includes(name));
  return { folders: [...new Set([...kept, ...added])] };
}
