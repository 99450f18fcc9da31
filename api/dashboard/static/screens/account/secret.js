import { openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";

export function showSecret(title, secret, use) {
  openDialog(title, ({ close }) => {
    const shown = field("secret", "Secret", { value: secret, readonly: true, hint: use, onfocus: ({ target }) => target.select() });
    const said = h("span.hint", { role: "status" });
    async function copy() {
      try {
        await navigator.clipboard.writeText(secret);
        said.textContent = "Copied.";
      } catch {
        // A page that is served without HTTPS has no clipboard.
        shown.querySelector("input").focus();
        said.textContent = "Selected: copy it with the keyboard.";
      }
    }
    return [
      h("p", "Copy it now: it is shown only this once."),
      shown,
      h("div.buttons", h("button.button.primary", { onclick: copy }, "Copy"), h("button.button", { onclick: close }, "Done"), said),
    ];
  });
}
