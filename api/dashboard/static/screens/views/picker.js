// Chooses one of the user's views, or none. It is out of sight while there are no views.
import { library } from "../../state/library.js";
import { fill, h } from "../../ui/dom.js";
import { field } from "../../ui/forms.js";

export function viewPicker(label, signal, initial = null) {
  let chosen = initial;
  const element = field("viewId", label, { tag: "select", onchange: ({ target }) => (chosen = target.value || null) });
  const select = element.querySelector("select");
  let drawn;

  function draw() {
    const options = [["", "All articles"], ...library.views.map(({ id, name }) => [id, name])];
    // Made or removed elsewhere. Showing it as "All articles" would mislead.
    if (chosen && !options.some(([id]) => id === chosen)) options.push([chosen, "Another view"]);
    element.hidden = options.length === 1;
    if (JSON.stringify(options) === drawn) return; // redrawing would close the open list
    drawn = JSON.stringify(options);
    fill(select, options.map(([value, text]) => h("option", { value }, text)));
    select.value = chosen ?? "";
  }

  library.addEventListener("loaded", draw, { signal });
  draw();
  return {
    element,
    id: () => chosen,
    clear() {
      [chosen, select.value] = [null, ""];
    },
  };
}
