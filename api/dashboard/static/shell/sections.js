// A page whose tabs are kept in the address.
import { successive } from "../api/polling.js";
import { fill, h } from "../ui/dom.js";
import { page, tabs } from "../ui/panels.js";
import { link, route, setTitle } from "./router.js";

/** `sections` are `[name, text, draw]`, the default first. `draw` takes a signal for when it is left. */
export function sectioned(title, sections, signal) {
  const nextSignal = successive(signal);
  const [choices, content] = [h("div"), h("div.stack")];

  function update() {
    const { path, params } = route();
    const [current, text, draw] = sections.find(([name]) => name === params.tab) ?? sections[0];
    fill(choices, tabs(title, sections.map(([name, text]) => [text, link(path, { tab: name }), name === current])));
    fill(content, draw(nextSignal()));
    setTitle(`${text} · ${title}`);
  }

  update();
  return { element: page(title, null, choices, content), update };
}
