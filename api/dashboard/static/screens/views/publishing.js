// Whether a view is a public feed, and at which addresses.
import { request } from "../../api/client.js";
import { sync } from "../../state/sync.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { fill, h } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";
import { action } from "../../ui/notices.js";
import { trouble } from "../../ui/panels.js";

const FORMATS = { atom: "Atom", rss: "RSS", json: "JSON Feed" };
const PUBLISH = "mutation($id: ID!, $published: Boolean!) { publishView(id: $id, published: $published) { publicUrl publishingProblem } }";

/** Publishing runs `save` first, so that what becomes public is what the editor shows. */
export function publishing(view, { save, isEdited, onError }) {
  const [body, summary] = [h("div.stack"), h("summary")];
  const button = h("button.button", { type: "button", onclick: action(() => (view.publicUrl ? unpublish() : publish())) });
  const element = h("details.more-fields", summary, body);

  async function set(published) {
    Object.assign(view, (await request(PUBLISH, { id: view.id, published })).publishView);
    draw();
    sync();
  }

  function publish() {
    return save().then(() => set(true)).catch(onError);
  }

  function unpublish() {
    confirmFirst({
      title: "Stop publishing?",
      text: "These addresses end for good. Publishing again gives new ones.",
      label: "Stop publishing",
      submit: () => set(false),
    });
  }

  function address([ending, label]) {
    return field(ending, label, { value: `${view.publicUrl}.${ending}`, readonly: true, onfocus: ({ target }) => target.select() });
  }

  function drawButton() {
    button.textContent = view.publicUrl ? "Unpublish" : isEdited() ? "Save and publish" : "Publish";
  }

  function draw() {
    summary.textContent = view.publicUrl ? "Published as a feed" : "Publish as a feed";
    element.open ||= Boolean(view.publicUrl);
    drawButton();
    fill(body,
      view.publishingProblem && trouble("Its addresses answer with an error", view.publishingProblem),
      h("p.hint", "Anyone who has its address can read the view's name and its newest matches, without signing in. Articles of private feeds are never shown."),
      view.publicUrl && Object.entries(FORMATS).map(address),
      h("div.buttons", button),
    );
  }

  draw();
  return { element, draw, drawButton };
}
