// Chooses some of a user's feeds, however many there are.
import { request } from "../../api/client.js";
import { successive } from "../../api/polling.js";
import { h } from "../../ui/dom.js";
import { checkbox } from "../../ui/forms.js";
import { afterTyping, loaded } from "../../ui/panels.js";

const MATCHES = "query($search: String) { feeds(filter: { search: $search }, first: 30) { nodes { id title } pageInfo { hasNextPage } } }";

/** The form gets the chosen IDs as `feedIds`. A chosen feed stays listed through any search. */
export function feedPicker(signal) {
  const nextSignal = successive(signal);
  const chosen = new Map();
  const search = h("input", {
    type: "search",
    "aria-label": "Find a feed",
    placeholder: "Find a feed",
    oninput: afterTyping(() => redraw(), signal),
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });

  function choice({ id, title }) {
    const onchange = ({ target }) => (target.checked ? chosen.set(id, { id, title }) : chosen.delete(id));
    return checkbox(title, { name: "feedIds", value: id, checked: chosen.has(id), onchange });
  }

  const { element, redraw } = loaded(async () => {
    const { feeds } = await request(MATCHES, { search: search.value }, { signal: nextSignal() });
    const listed = [...chosen.values(), ...feeds.nodes.filter(({ id }) => !chosen.has(id))];
    return h("div.choices", listed.map(choice), feeds.pageInfo.hasNextPage && h("span.hint", "Search to see others."));
  });

  return {
    element: h("fieldset", h("legend", "Only these feeds"), search, element, h("p.hint", "With none chosen, it gets all your feeds.")),
    clear: () => chosen.clear(),
    redraw,
  };
}
