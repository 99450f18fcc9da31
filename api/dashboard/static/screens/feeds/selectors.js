// Editing the selectors of a list beside a preview, and looking again for a list that has moved.
import { explained, request } from "../../api/client.js";
import { successive } from "../../api/polling.js";
import { afterMarks } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { cancelButton, openDialog } from "../../ui/dialogs.js";
import { fill, h } from "../../ui/dom.js";
import { ADDRESS, clearErrors, field, form, showError } from "../../ui/forms.js";
import { action, notify } from "../../ui/notices.js";
import { afterTyping, loaded } from "../../ui/panels.js";
import { count, dotted, fullDate } from "../../ui/wording.js";
import { candidateRow, nameOf, plainButton, searching } from "./candidates.js";
import { SELECTORS, discover } from "./discovering.js";

const LABELS = { item: "Items", title: "Title", link: "Link", date: "Date", content: "Text" };
const HINTS = {
  PAGE: "A CSS selector that matches each item, such as article.post. XPath works too. The others start from an item.",
  JSON: "A JMESPath expression for the list, such as data.posts. The others start from an item.",
};

/** `source` has what `discover` needs to read the list. `save` is given the selectors. */
export function editSelectors(source, selectors, label, save) {
  openDialog("Edit selectors", ({ close, signal }) => {
    const nextSignal = successive(signal);
    const preview = h("div.list-preview", { role: "status", "aria-label": "Preview" });
    const fields = Object.entries(LABELS).map(([name, text]) => field(`selectors.${name}`, text, {
      ...ADDRESS,
      inputmode: "text",
      value: selectors?.[name],
      ...(name === "item" ? { hint: HINTS[source.kind] } : { placeholder: "Found by itself" }),
    }));
    const element = form({ label, submit, beside: cancelButton(close) }, h("div.with-preview", h("div.stack", fields), preview));

    function typed() {
      const values = new FormData(element);
      return Object.fromEntries(Object.keys(LABELS).map((name) => [name, values.get(`selectors.${name}`).trim()]));
    }

    async function submit() {
      await save(typed());
      close();
    }

    async function look() {
      const current = nextSignal();
      clearErrors(element);
      if (!typed().item) return fill(preview, h("p.details", "Type a selector for the items to see them."));
      try {
        const onWaiting = (hasWorker) => fill(preview, searching("Reading the list.", hasWorker));
        const { error, candidates } = await discover({ ...source, selectors: typed() }, onWaiting, current);
        fill(preview, error ? h("p.trouble", explained(error)) : previewOf(candidates[0]));
      } catch (error) {
        if (current.aborted) return;
        const typing = document.activeElement;
        fill(preview);
        showError(element, error);
        typing.focus();
      }
    }

    element.addEventListener("input", afterTyping(look, signal));
    look();
    return element;
  });
}

function previewOf({ itemCount, items }) {
  const row = ({ title, link, date, excerpt }) => h("li",
    h("p.entry-title", { dir: "auto" }, title || "No title"),
    h("p.details.label", dotted(date ? fullDate(date) : "No date", link ?? "No link")),
    excerpt && h("p.details", { dir: "auto" }, excerpt),
  );
  return [h("p.details", count(itemCount, "item")), h("ul", items.map(row))];
}

async function setSelectors(id, selectors) {
  const mutation = "mutation($id: ID!, $input: UpdateFeedInput!) { updateFeed(id: $id, input: $input) { id } }";
  await afterMarks(() => request(mutation, { id, input: { selectors } }));
  notify("Reading the list anew. The feed keeps its articles.");
  await sync();
}

export async function editSelectorsOf({ id }) {
  const { feed } = await request(`query($id: ID!) { feed(id: $id) { url kind ${SELECTORS} } }`, { id });
  if (!feed) return notify("That feed has been removed.");
  editSelectors({ url: feed.url, kind: feed.kind, feedId: id }, feed.selectors, "Save", (selectors) => setSelectors(id, selectors));
}

/** Offers the lists that a feed's page has now. */
export function lookAgain({ id, url, kind }) {
  openDialog("Look for the list again", ({ close, signal }) => {
    const waiting = h("div");
    const choose = (selectors) => action(() => setSelectors(id, selectors).then(close));
    const byHand = action(() => {
      close();
      return editSelectorsOf({ id });
    });
    const { element } = loaded(async () => {
      const onWaiting = (hasWorker) => fill(waiting, searching("Looking for lists.", hasWorker)[0]);
      const { error, candidates } = await discover({ url, kind, feedId: id }, onWaiting, signal).finally(() => fill(waiting));
      const row = (found) => candidateRow(found, plainButton("Use it", choose(found.selectors), `Use: ${nameOf(found)}`));
      return error ? h("p.trouble", explained(error)) : h("div.candidates", h("ul", candidates.map(row)));
    });
    return h("div.stack", waiting, element, h("div.buttons", plainButton("Edit selectors", byHand), cancelButton(close)));
  });
}
