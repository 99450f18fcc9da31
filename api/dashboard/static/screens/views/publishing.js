// Whether a view is a public feed, and at which addresses.
import { request } from "../../api/client.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { fill, h } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";

const FORMATS = { atom: "Atom", rss: "RSS", json: "JSON Feed" };
const PUBLISH = "mutation($id: ID!, $published: Boolean!) { publishView(id: $id, published: $published) { publicUrl } }";

/** It acts at once, on the view as it is saved. */
export function publishing({ id, publicUrl }) {
  const body = h("div.stack");
  const problem = h("p.error", { role: "alert" });
  const summary = h("summary");
  const button = h("button.button", { type: "button", onclick: () => (publicUrl ? unpublish() : publish()) });

  async function set(published) {
    ({ publicUrl } = (await request(PUBLISH, { id, published })).publishView);
    draw();
  }

  function publish() {
    set(true).catch(({ message }) => (problem.textContent = message));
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
    return field(ending, label, { value: `${publicUrl}.${ending}`, readonly: true, onfocus: ({ target }) => target.select() });
  }

  function draw() {
    [summary.textContent, button.textContent] = publicUrl ? ["Published as a feed", "Unpublish"] : ["Publish as a feed", "Publish"];
    problem.textContent = "";
    fill(body,
      h("p.hint", "Anyone who has its address can read what the saved query matches, without signing in."),
      publicUrl && Object.entries(FORMATS).map(address),
      problem,
      h("div.buttons", button),
    );
  }

  draw();
  return h("details.more-fields", { open: Boolean(publicUrl) }, summary, body);
}
