import { request } from "../../api/client.js";
import { amended, go, link } from "../../shell/router.js";
import { library } from "../../state/library.js";
import { sync } from "../../state/sync.js";
import { confirmFirst, openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { field, form } from "../../ui/forms.js";
import { viewsWarning } from "../views/names.js";

export function editFolder(name) {
  openDialog("Edit folder", ({ close }) => {
    async function submit(values) {
      const mutation = "mutation($name: String!, $to: String!) { renameFolder(name: $name, to: $to, nested: true) { name } }";
      const { renameFolder } = await request(mutation, { name, to: values.get("to") });
      await sync();
      close();
      go(amended({ folder: renameFolder.name }), { replace: true });
    }
    const onclick = () => {
      close();
      removeFolder(name);
    };
    const beside = h("button.button", { type: "button", onclick }, "Remove folder");
    return form({ label: "Rename", submit, beside },
      field("to", "Name", { value: name, hint: "The folders under it move with it. A slash nests it, as in Tech/Python. Another folder's name merges the two." }),
    );
  });
}

/** The folder, those under it, and those above it that hold nothing else. */
function foldersGoingWith(name) {
  const under = (parent) => library.folders.filter((folder) => folder.parent === parent).map((folder) => folder.name);
  const withAllUnder = (top) => [top, ...under(top).flatMap(withAllUnder)];
  const parent = library.folders.find((folder) => under(folder.name).includes(name));
  return parent && !parent.spellings.length && under(parent.name).length === 1 ? foldersGoingWith(parent.name) : withAllUnder(name);
}

function removeFolder(name) {
  confirmFirst({
    title: "Remove this folder?",
    text: library.folders.some(({ parent }) => parent === name) ? "The folders under it go too. All their feeds stay." : "Its feeds stay.",
    warning: viewsWarning("folder", foldersGoingWith(name)),
    label: "Remove",
    async submit() {
      await request("mutation($name: String!) { removeFolder(name: $name, nested: true) }", { name });
      sync();
      go(link("read"), { replace: true });
    },
  });
}
