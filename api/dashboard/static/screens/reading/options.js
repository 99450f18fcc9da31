// How lists and articles are shown in this browser.
import { prefer, preferences } from "../../state/preferences.js";
import { openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { checkbox } from "../../ui/forms.js";
import { notify } from "../../ui/notices.js";

const SIZES = [[0.88, "Small"], [1, "Medium"], [1.14, "Large"], [1.3, "Larger"], [1.55, "Largest"]];

function choices(legend, name, options, after) {
  return h("fieldset", h("legend", legend), h("div.choices.segments", options.map(([value, label]) => {
    const onchange = () => {
      prefer({ [name]: value });
      after?.();
    };
    return checkbox(label, { type: "radio", name, checked: preferences[name] === value, onchange });
  })));
}

function optionsDialog(title, ...fields) {
  openDialog(title, ({ close }) => [fields, h("div.buttons", h("button.button.primary", { onclick: close }, "Done"))]);
}

export function showOptions(onReordered) {
  const onchange = ({ target }) => prefer({ readOnScroll: target.checked });
  optionsDialog("Reading options",
    choices("Order", "oldestFirst", [[false, "Newest first"], [true, "Oldest first"]], onReordered),
    choices("Rows", "compact", [[false, "Roomy"], [true, "Compact"]]),
    choices("Text size", "textSize", SIZES),
    checkbox("Mark articles read as I scroll past them", { checked: preferences.readOnScroll, onchange }),
  );
}

export function showTextOptions() {
  optionsDialog("Reading options", choices("Text size", "textSize", SIZES));
}

export function resizeText(by) {
  const at = SIZES.findIndex(([size]) => size === preferences.textSize);
  const [textSize, name] = SIZES[at + by] ?? SIZES[at];
  prefer({ textSize });
  notify(`${name} text`);
}
