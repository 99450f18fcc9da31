// Chooses some of a user's feeds, however many there are.
import { request } from "../../api/client.js";
import { successive } from "../../api/polling.js";
import { h } from "../../ui/dom.js";
import { checkbox } from "../../ui/forms.js";
import { afterTyping, loaded } from "../../ui/panels.js";

const MATCHES = "feeds(filter: { search: $search }, first: 30) { nodes { id title } pageInfo { hasNextPage } }";
const MOST_NAMED = 30;
const ALL_IF_NONE = "With none chosen, it gets all your feeds.";

/** Starts with the feeds of `initial` chosen. A chosen feed stays listed through any search. */
export function feedPicker(signal, initial = [], footer = h("p.hint", ALL_IF_NONE)) {
  const nextSignal = successive(signal);
  const chosen = new Set(initial);
  const titles = new Map();
  const search = h("input", {
    type: "search",
    "aria-label": "Find a feed",
    placeholder: "Find a feed",
    oninput: afterTyping(() => redraw(), signal),
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });

  function choice(id) {
    const onchange = ({ target }) => (target.checked ? chosen.add(id) : chosen.delete(id));
    return checkbox(titles.get(id), { checked: chosen.has(id), onchange });
  }

  const { element, redraw } = loaded(async () => {
    const unnamed = titles.size ? [] : initial.slice(0, MOST_NAMED);
    const { feeds, ...named } = await request(matches(unnamed), { search: search.value }, { signal: nextSignal() });
    for (const feed of [...Object.values(named), ...feeds.nodes]) if (feed) titles.set(feed.id, feed.title);
    const listed = [...new Set([...chosen, ...feeds.nodes.map(({ id }) => id)])].filter((id) => titles.has(id));
    return h("div.choices", listed.map(choice), feeds.pageInfo.hasNextPage && h("span.hint", "Search to see others."));
  });

  return {
    element: h("fieldset", h("legend", "Only these feeds"), search, element, footer),
    /** Null stands for all feeds, as in the API. */
    ids: () => (chosen.size ? [...chosen] : null),
    isChanged: () => chosen.size !== initial.length || initial.some((id) => !chosen.has(id)),
    clear: () => chosen.clear(),
    redraw,
  };
}

/** A query for the feeds that match a search, and for the titles of these others. */
function matches(ids) {
  const others = ids.map((id, n) => `feed${n}: feed(id: ${JSON.stringify(id)}) { id title }`);
  return `query($search: String) { ${MATCHES} ${others.join(" ")} }`;
}
