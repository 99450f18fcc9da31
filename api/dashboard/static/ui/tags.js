// Showing and choosing the user's tags.
import { h } from "./dom.js";
import { checkbox, field } from "./forms.js";
import { icon } from "./icons.js";

export function tagLabel(name) {
  return [icon("tag"), h("bdi.label", name)];
}

/** A tick for each of the `known` tags and the `chosen`, and a field called `name` for a new one. */
export function tagFields(legend, name, known, chosen, { label = "New tag", ...attributes }) {
  const names = [...new Set([...chosen, ...known.map((tag) => tag.name)])];
  const choices = names.map((one) => checkbox(one, { name: "tag", value: one, checked: chosen.includes(one) }));
  return [
    names.length > 0 && h("fieldset", h("legend", legend), h("div.choices", choices)),
    field(name, label, { autocomplete: "off", ...attributes }),
  ];
}

export function tagsIn(values, name) {
  return [...values.getAll("tag"), values.get(name).trim()].filter(Boolean);
}
