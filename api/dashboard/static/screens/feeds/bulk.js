// Changing or deleting many feeds at once.
import { inChunks } from "../../api/chunks.js";
import { request } from "../../api/client.js";
import { afterMarks } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { checkbox, field } from "../../ui/forms.js";
import { notify } from "../../ui/notices.js";
import { count, listed } from "../../ui/wording.js";
import { viewsWarning } from "../views/names.js";
import { KEEP_DAYS, NEW_FOLDER, folderChoices, foldersIn, numberOrNull } from "./editing.js";

const AT_ONCE = 100;
const MOST_NAMED = 5;
const UPDATE = "mutation($ids: [ID!]!, $input: UpdateFeedsInput!) { done: updateFeeds(ids: $ids, input: $input) { id } }";
const REMOVE = "mutation($ids: [ID!]!) { done: removeFeeds(ids: $ids) }";

async function apply(verb, mutation, feeds, input) {
  let number = 0;
  try {
    for (const some of inChunks(feeds, AT_ONCE)) {
      if (number) notify(`${verb} ${number.toLocaleString()} of ${feeds.length.toLocaleString()} so far.`);
      number += (await request(mutation, { ids: some.map(({ id }) => id), input })).done.length;
    }
  } catch (error) {
    sync(); // not awaited, as it may have to wait out the very limit that the error tells of
    if (number) error.message = `${verb} ${number.toLocaleString()} of ${feeds.length.toLocaleString()}. ${error.message}`;
    throw error;
  }
  await sync();
  notify(`${verb} ${count(number, "feed")}.`);
}

export function pauseFeeds(feeds, paused) {
  return apply(paused ? "Paused" : "Resumed", UPDATE, feeds, { paused });
}

export function moveFeeds(feeds) {
  confirmFirst({
    title: `Move ${count(feeds.length, "feed")}`,
    text: "They go to the folders that you choose. With none, they leave every folder.",
    label: "Move",
    isDangerous: false,
    fields: [folderChoices([]), field("folders", "New folder", NEW_FOLDER), checkbox("Keep them in their present folders too", { name: "keep" })],
    submit: (values) => apply("Moved", UPDATE, feeds, { [values.has("keep") ? "addFolders" : "folders"]: foldersIn(values) }),
  });
}

export function keepArticles(feeds) {
  confirmFirst({
    title: `Keep the articles of ${count(feeds.length, "feed")}`,
    text: "This replaces what each of them has now. Left empty, it gives them the server's default.",
    label: "Save",
    isDangerous: false,
    fields: field("keepDays", "Days to keep articles", KEEP_DAYS),
    submit: (values) => apply("Changed", UPDATE, feeds, { keepDays: numberOrNull(values, "keepDays") }),
  });
}

export function deleteFeeds(feeds) {
  const names = feeds.slice(0, MOST_NAMED).map(({ title }) => h("strong", h("bdi", title)));
  if (feeds.length > MOST_NAMED) names.push(`${(feeds.length - MOST_NAMED).toLocaleString()} more`);
  confirmFirst({
    title: feeds.length === 1 ? "Delete this feed?" : `Delete ${count(feeds.length, "feed")}?`,
    text: [listed(names), ` will go, with ${feeds.length === 1 ? "its" : "their"} articles. Those with a star, a tag or a note stay.`],
    warning: viewsWarning("feed", feeds.map(({ title }) => title)),
    label: "Delete",
    submit: () => afterMarks(() => apply("Deleted", REMOVE, feeds)),
  });
}
