// Where the bookmarklet and a phone's share sheet lead. Any site can link here, so it asks first.
import { route, setTitle } from "../../shell/router.js";
import { fill, h } from "../../ui/dom.js";
import { ADDRESS, field, form } from "../../ui/forms.js";
import { card, page } from "../../ui/panels.js";
import { savePage } from "./saving.js";

/** Many apps share an address as a part of a text. */
function sharedAddress() {
  const { url, text = "" } = route().params;
  return url || text.match(/https?:\/\/\S+/)?.[0] || "";
}

function bookmarklet() {
  const target = JSON.stringify(`${location.origin}${location.pathname}#/save?url=`);
  const href = `javascript:${encodeURIComponent(`void open(${target}+encodeURIComponent(location.href))`)}`;
  return h("a.button", { href, onclick: (event) => event.preventDefault() }, "Save to Feedloom");
}

export function save() {
  const asking = h("section.card");
  const submit = (values) => {
    const tags = values.get("tags").split(",").map((name) => name.trim()).filter(Boolean);
    return savePage(values.get("url").trim(), tags, { replace: true });
  };

  function update() {
    fill(asking, form({ label: "Save the page", submit },
      field("url", "Address", { ...ADDRESS, value: sharedAddress() }),
      field("tags", "Tags", { autocomplete: "off", hint: "Optional, with commas between them." }),
    ));
  }

  setTitle("Save a page");
  update();
  const about = "Drag this button to your bookmarks bar, and press it on any page. On Android, install Feedloom as an app, and it is in the share sheet.";
  return { element: page("Save a page", null, asking, card("Save from anywhere", about, h("div.buttons", bookmarklet()))), update };
}
