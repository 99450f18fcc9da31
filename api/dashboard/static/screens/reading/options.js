// How lists and articles are shown in this browser.
import { prefer, preferences } from "../../state/preferences.js";
import { openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { checkbox } from "../../ui/forms.js";
import { notify } from "../../ui/notices.js";

const SIZES = [[0.88, "Small"], [1, "Medium"], [1.14, "Large"], [1.3, "Larger"], [1.55, "Largest"]];

export function showOptions(onReordered) {
  const choices = (legend, name, options, after) => h("fieldset", h("legend", legend), h("div.choices", options.map(([value, label]) => {
    const onchange = () => {
      prefer({ [name]: value });
      after?.();
    };
    return checkbox(label, { type: "radio", name, checked: preferences[name] === value, onchange });
  })));
  const onchange = ({ target }) => prefer({ readOnScroll: target.checked });
  openDialog("Reading options", ({ close }) => [
    choices("Order", "oldestFirst", [[false, "Newest first"], [true, "Oldest first"]], onReordered),
    choices("Text size", "textSize", SIZES),
    h("fieldset", h("legend", "In lists"), checkbox("Mark articles read as I scroll past them", { checked: preferences.readOnScroll, onchange })),
    h("div.buttons", h("button.button.primary", { onclick: close }, "Done")),
  ]);
}

export function resizeText(by) {
  const at = SIZES.findIndex(([size]) => size === preferences.textSize);
  const [textSize, name] = SIZES[at + by] ?? SIZES[at];
  prefer({ textSize });
  notify(`${name} text`);
}
