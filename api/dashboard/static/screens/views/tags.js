// The dialogs that tag an article, and that rename or remove a tag.
import { request } from "../../api/client.js";
import { amended, go, link } from "../../shell/router.js";
import { isUnkept, library } from "../../state/library.js";
import { afterMarks } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { cancelButton, confirmFirst, openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { field, form } from "../../ui/forms.js";
import { tagFields, tagsIn } from "../../ui/tags.js";
import { offerUndo } from "../../ui/undo.js";
import { viewsWarning } from "./names.js";

const TAG = "mutation($id: ID!, $add: [String!], $remove: [String!]) { tagArticles(ids: [$id], add: $add, remove: $remove) { tags } }";

/** Sends only the differences, as another device may have changed other tags. */
export function tagArticle(article, onSaved) {
  const shown = article.tags; // the article's own go on changing while the dialog is open

  async function save(add, remove) {
    // With its last tag, an article of a removed feed needs its star to stay.
    const [saved] = (await afterMarks(() => request(TAG, { id: article.id, add, remove }))).tagArticles;
    if (!saved) throw new Error("This article is no longer on the server.");
    onSaved(saved.tags);
    sync();
    return saved.tags;
  }

  openDialog("Tags", ({ close }) => {
    async function submit(values) {
      const wanted = tagsIn(values, "add");
      const add = wanted.filter((name) => !shown.includes(name));
      const remove = shown.filter((name) => !wanted.includes(name));
      const tags = await save(add, remove);
      close();
      if (!remove.length || !isUnkept({ ...article, tags })) return;
      offerUndo("Tags removed. Its feed is gone, so the article goes too.", () => save(remove, []).then(() => "The tags are back."));
    }
    return form({ label: "Save", submit, beside: cancelButton(close) },
      tagFields("This article has", "add", library.tags, shown, { autofocus: true, hint: "A tagged article is kept for good." }),
    );
  });
}

export function editTag(name) {
  openDialog("Edit tag", ({ close }) => {
    async function submit(values) {
      const mutation = "mutation($name: String!, $to: String!) { renameTag(name: $name, to: $to) { name } }";
      const { renameTag } = await request(mutation, { name, to: values.get("to") });
      await sync();
      close();
      go(amended({ tag: renameTag.name }), { replace: true });
    }
    const onclick = () => {
      close();
      removeTag(name);
    };
    const beside = h("button.button", { type: "button", onclick }, "Remove tag");
    return form({ label: "Rename", submit, beside }, field("to", "Name", { value: name, hint: "Another tag's name merges the two." }));
  });
}

function removeTag(name) {
  const readders = library.views.filter(({ addTags }) => addTags.some((one) => one.toLowerCase() === name.toLowerCase()));
  confirmFirst({
    title: "Remove this tag?",
    text: [
      "It is taken off every article. Those that it alone kept can then be pruned, and go at once if their feed was removed.",
      readders.length > 0 && ` These views go on adding it to new articles: ${readders.map((view) => view.name).join(", ")}.`,
    ],
    warning: viewsWarning("tag", [name]),
    label: "Remove",
    async submit() {
      await afterMarks(() => request("mutation($name: String!) { removeTag(name: $name) }", { name }));
      sync();
      go(link("read"), { replace: true });
    },
  });
}
