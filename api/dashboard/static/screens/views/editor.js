// Making, changing and removing a view.
import { request } from "../../api/client.js";
import { go, link, viewLink } from "../../shell/router.js";
import { announce, library } from "../../state/library.js";
import { afterMarks } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { cancelButton, confirmFirst, openDialog } from "../../ui/dialogs.js";
import { fill, h } from "../../ui/dom.js";
import { checkbox, clearErrors, field, form, showError } from "../../ui/forms.js";
import { notify } from "../../ui/notices.js";
import { afterTyping } from "../../ui/panels.js";
import { tagFields, tagsIn } from "../../ui/tags.js";
import { count } from "../../ui/wording.js";
import { languageGuide } from "./language.js";
import { preview } from "./preview.js";
import { publishing } from "./publishing.js";
import { currentView, isEdited, updateView, viewCreator } from "./saving.js";

export async function editView(id) {
  const view = await currentView(id);
  if (view) openEditor(view);
  else notify("That view has been removed.");
}

/** `namesFrom` is `{ viewId }` or `{ feedId }`, for a query that was made from that view or feed. */
export function newView(query = "", namesFrom = null) {
  openEditor({ name: "", query, markRead: false, star: false, addTags: [] }, namesFrom);
}

/** `view` is kept as the user last saw it saved, which tells their edits from other people's. */
function openEditor(view, namesFrom) {
  openDialog(view.id ? "Edit view" : "New view", ({ close, signal }) => {
    const matches = preview(signal);
    const createView = viewCreator(namesFrom);
    const tags = h("div.stack");
    const apply = checkbox("Also apply to what matches now", { name: "apply" });
    const wanted = () => inputOf(new FormData(element));
    const drawMatches = () => matches.show(wanted().query, view.id ? { viewId: view.id } : namesFrom);
    const drawTags = () => fill(tags, tagFields("Tag it", "addTags", library.tags, view.addTags, { label: "Give it a new tag" }));

    function drawButtons() {
      apply.hidden = !hasActions(wanted());
      publisher?.drawButton();
    }

    async function save({ mustBeSeen }) {
      try {
        Object.assign(view, await (view.id ? updateView(view, wanted(), { mustBeSeen }) : createView(wanted())));
      } catch (error) {
        if (error.newerQuery) element.elements.query.value = error.newerQuery;
        throw error;
      } finally {
        drawMatches();
        publisher?.draw();
      }
      // The form may stay open, and must not then take other people's edits for the user's.
      for (const name of ["name", "query"]) element.elements[name].value = view[name];
      for (const name of ["markRead", "star"]) element.elements[name].checked = view[name];
      drawTags();
    }

    async function submit(values) {
      const applies = values.has("apply") && hasActions(wanted());
      await save({ mustBeSeen: applies });
      try {
        if (applies) await applyView(view.id);
      } catch (error) {
        sync();
        throw error;
      }
      await sync();
      close();
      announce("saved view", view);
      go(viewLink(view));
    }

    async function saveToPublish() {
      clearErrors(element);
      const wasEdited = isEdited(view, wanted());
      await save({ mustBeSeen: true });
      if (wasEdited) sync().then(() => signal.aborted || go(viewLink(view))); // the list behind the dialog is of the old query
    }

    const onclick = () => {
      close();
      removeView(view);
    };
    const beside = [cancelButton(close), view.id && [h("span.gap"), h("button.button", { type: "button", onclick }, "Remove view")]];
    const element = form({ label: "Save", submit, beside },
      field("name", "Name", { value: view.name, autocomplete: "off" }),
      field("query", "Query", { value: view.query, oninput: afterTyping(drawMatches, signal), autocapitalize: "none", autocomplete: "off", spellcheck: "false" }),
      matches.element,
      h("details.more-fields", h("summary", "How to write a query"), languageGuide()),
      h("fieldset", h("legend", "When an article arrives and matches"),
        h("div.choices",
          checkbox("Mark it read, to mute it", { name: "markRead", checked: view.markRead }),
          checkbox("Star it", { name: "star", checked: view.star }),
        ),
      ),
      tags,
      apply,
    );
    drawTags();
    const publisher = view.id && publishing(view, { save: saveToPublish, isEdited: () => isEdited(view, wanted()), onError: (error) => showError(element, error) });
    if (publisher) apply.after(publisher.element);
    element.addEventListener("input", drawButtons);
    drawButtons();
    drawMatches();
    return element;
  });
}

function inputOf(values) {
  const [name, query] = [values.get("name"), values.get("query")];
  return { name, query, markRead: values.has("markRead"), star: values.has("star"), addTags: tagsIn(values, "addTags") };
}

function hasActions({ markRead, star, addTags }) {
  return markRead || star || addTags.length > 0;
}

async function applyView(id) {
  // The marks decide what matches `is:`.
  const { applyView } = await afterMarks(() => request("mutation($id: ID!) { applyView(id: $id) }", { id }));
  notify(`Applied to ${count(applyView, "article")}.`);
}

function removeView({ id, name, publicUrl }) {
  confirmFirst({
    title: "Remove this view?",
    text: [h("strong", name), " goes, and any webhook that uses it is turned off. ", publicUrl && "Its public addresses end. ", "Its articles stay as they are."],
    label: "Remove",
    async submit() {
      await request("mutation($id: ID!) { removeView(id: $id) }", { id });
      sync();
      go(link("read"), { replace: true });
    },
  });
}
