// Chooses some of a user's feeds, however many there are.
import { library } from "../../state/library.js";
import { h, redrawer } from "../../ui/dom.js";
import { checkbox } from "../../ui/forms.js";

const MOST_OFFERED = 30;
const ALL_IF_NONE = "With none chosen, it gets all your feeds.";

/** Starts with the feeds of `initial` chosen. A chosen feed stays listed through any search. */
export function feedPicker(signal, initial = [], footer = h("p.hint", ALL_IF_NONE)) {
  const chosen = new Set(initial);
  const choices = h("div.choices");
  const redraw = redrawer(choices);
  const search = h("input", {
    type: "search",
    "aria-label": "Find a feed",
    placeholder: "Find a feed",
    oninput: draw,
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });

  function choice([id, title]) {
    const onchange = ({ target }) => (target.checked ? chosen.add(id) : chosen.delete(id));
    const element = checkbox(title, { onchange, "data-key": id });
    element.control.checked = chosen.has(id); // not the attribute, which a form's reset goes back to
    return element;
  }

  function draw() {
    const feeds = [...library.feeds.values()];
    const found = feeds.filter(({ title }) => title.toLowerCase().includes(search.value.trim().toLowerCase()));
    const offered = new Set(found.slice(0, MOST_OFFERED));
    const listed = feeds.filter((feed) => offered.has(feed) || chosen.has(feed.id)).map(({ id, title }) => [id, title]);
    const hasMore = found.length > MOST_OFFERED;
    redraw([listed, hasMore], () => [listed.map(choice), hasMore && h("span.hint", "Search to see others.")]);
  }

  library.addEventListener("loaded", draw, { signal });
  draw();
  return {
    element: h("fieldset", h("legend", "Only these feeds"), search, choices, footer),
    /** Null stands for all feeds, as in the API. */
    ids: () => (chosen.size ? [...chosen] : null),
    isChanged: () => chosen.size !== initial.length || initial.some((id) => !chosen.has(id)),
    clear() {
      chosen.clear();
      draw();
    },
  };
}
