// The box that takes a query, with its guide, its error and the way to keep it as a view.
import { openDialog } from "../../ui/dialogs.js";
import { h, set } from "../../ui/dom.js";
import { iconButton } from "../../ui/icons.js";
import { searchBox } from "../../ui/panels.js";
import { aboutQuery, languageGuide } from "../views/language.js";

export function querySearch({ onsearch, onclear, onsave, onleave }) {
  const problem = h("p.error", { id: "query-error" });
  const oninput = () => !input.value && onclear();
  const typing = { maxlength: null, autocapitalize: "none", spellcheck: "false", "aria-describedby": problem.id };
  const { input, element } = searchBox("Search articles", { placeholder: "Search", oninput, onkeydown, ...typing }, onsearch);
  element.append(iconButton("help", "How to search", { onclick: () => openDialog("How to search", languageGuide) }));
  const save = h("button.button.save-view", { onclick: () => onsave(input.value.trim()) }, "Save as view");

  function onkeydown(event) {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault(); // which would empty the box
    onleave();
  }

  /** Without an error, it clears the last. */
  function showProblem(error) {
    problem.textContent = error ? aboutQuery(error) : "";
    set(input, { "aria-invalid": error ? true : null });
    if (error) input.focus();
  }

  return { input, showProblem, elements: [element, problem], save };
}
