import { openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";

export function showSecret(title, secret, use) {
  openDialog(title, ({ close }) => [h("p", "Copy it now: it is shown only this once."), copyable("Secret", secret, use, close)]);
}

/** The field that shows a secret in a dialog, and the buttons under it. */
export function copyable(label, secret, use, close) {
  const rows = secret.split("\n").length;
  const shown = field("secret", label, { ...(rows > 1 && { tag: "textarea", rows }), readonly: true, hint: use, onfocus: ({ target }) => target.select() });
  const input = shown.querySelector("[name]");
  input.value = secret;
  const said = h("span.hint", { role: "status" });
  async function copy() {
    try {
      await navigator.clipboard.writeText(secret);
      said.textContent = "Copied.";
    } catch {
      // A page that is served without HTTPS has no clipboard.
      input.focus();
      said.textContent = "Selected: copy it with the keyboard.";
    }
  }
  return [shown, h("div.buttons", h("button.button.primary", { onclick: copy }, "Copy"), h("button.button", { onclick: close }, "Done"), said)];
}
