// Making, changing and removing a view.
import { request } from "../../api/client.js";
import { successive } from "../../api/polling.js";
import { go, link } from "../../shell/router.js";
import { viewLink } from "../../shell/tree.js";
import { announce, library } from "../../state/library.js";
import { sendMarks } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { cancelButton, confirmFirst, openDialog } from "../../ui/dialogs.js";
import { fill, h } from "../../ui/dom.js";
import { checkbox, field, form } from "../../ui/forms.js";
import { isMoot, notify } from "../../ui/notices.js";
import { afterTyping } from "../../ui/panels.js";
import { tagFields, tagsIn } from "../../ui/tags.js";
import { count, dotted } from "../../ui/wording.js";
import { aboutQuery, languageGuide } from "./language.js";
import { publishing } from "./publishing.js";

const VIEW = "id name query markRead star addTags publicUrl";
const CREATE = `mutation($input: ViewInput!) { saved: createView(input: $input) { ${VIEW} } }`;
const UPDATE = `mutation($id: ID!, $input: ViewInput!) { saved: updateView(id: $id, input: $input) { ${VIEW} } }`;
const MATCHES = "query($query: String) { articles(filter: { query: $query }, first: 3) { totalCount nodes { headline feedTitle } } }";

/** Reads the view afresh, as saving replaces all of it. */
export async function editView(id) {
  const { view } = await request(`query($id: ID!) { view(id: $id) { ${VIEW} } }`, { id }, { waits: false });
  if (view) openEditor(view);
  else notify("That view has been removed.");
}

export function newView(query = "") {
  openEditor({ name: "", query, markRead: false, star: false, addTags: [] });
}

function openEditor(view) {
  let { id } = view;
  openDialog(id ? "Edit view" : "New view", ({ close, signal }) => {
    const matches = preview(signal);
    const oninput = afterTyping(() => matches.show(element.elements.query.value), signal);
    const apply = checkbox("Also apply to what matches now", { name: "apply" });
    const drawApply = () => (apply.hidden = !hasActions(inputOf(new FormData(element))));

    async function submit(values) {
      const input = inputOf(values);
      const { saved } = await request(id ? UPDATE : CREATE, { id, input });
      id = saved.id; // so that trying again, if applying fails, makes no second view
      try {
        if (values.has("apply") && hasActions(input)) await applyView(id);
      } catch (error) {
        sync();
        throw error;
      }
      await sync();
      close();
      announce("saved view", saved);
      go(viewLink(saved));
    }

    const onclick = () => {
      close();
      removeView(view);
    };
    const beside = [cancelButton(close), id && [h("span.gap"), h("button.button", { type: "button", onclick }, "Remove view")]];
    const element = form({ label: "Save", submit, beside },
      field("name", "Name", { value: view.name, autocomplete: "off" }),
      field("query", "Query", { value: view.query, oninput, autocapitalize: "none", autocomplete: "off", spellcheck: "false" }),
      matches.element,
      h("details.more-fields", h("summary", "How to write a query"), languageGuide()),
      h("fieldset", h("legend", "When an article arrives and matches"),
        h("div.choices",
          checkbox("Mark it read, to mute it", { name: "markRead", checked: view.markRead }),
          checkbox("Star it", { name: "star", checked: view.star }),
        ),
      ),
      tagFields("Tag it", "addTags", library.tags, view.addTags, { label: "Give it a new tag" }),
      apply,
      id && publishing(view),
    );
    element.addEventListener("input", drawApply);
    drawApply();
    matches.show(view.query);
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
  await sendMarks(); // they decide what matches `is:`
  const { applyView } = await request("mutation($id: ID!) { applyView(id: $id) }", { id });
  notify(`Applied to ${count(applyView, "article")}.`);
}

/** What a query matches now, or why it cannot be read. */
function preview(signal) {
  const nextSignal = successive(signal);
  const element = h("div.matches", { role: "status" });

  async function show(query) {
    const current = nextSignal();
    if (!query.trim()) return fill(element, h("p.hint", "What the query matches shows here."));
    try {
      const { totalCount, nodes } = (await request(MATCHES, { query }, { signal: current })).articles;
      fill(element,
        h("p", h("strong", totalCount ? `Matches ${count(totalCount, "article")} now` : "Matches nothing now")),
        h("ul", nodes.map(({ headline, feedTitle }) => h("li.label", dotted(h("bdi", headline), feedTitle && h("bdi.hint", feedTitle))))),
      );
    } catch (error) {
      if (!isMoot(error)) fill(element, h("p.hint", aboutQuery(error)));
    }
  }

  return { element, show };
}

function removeView({ id, name }) {
  confirmFirst({
    title: "Remove this view?",
    text: [h("strong", name), " goes, and any webhook that uses it is turned off. Its articles stay as they are."],
    label: "Remove",
    async submit() {
      await request("mutation($id: ID!) { removeView(id: $id) }", { id });
      sync();
      go(link("read"), { replace: true });
    },
  });
}
