// What a query matches now, and how much of that a public feed would leave out.
import { request } from "../../api/client.js";
import { successive } from "../../api/polling.js";
import { fill, h } from "../../ui/dom.js";
import { sign } from "../../ui/icons.js";
import { isMoot } from "../../ui/notices.js";
import { count, dotted } from "../../ui/wording.js";
import { aboutQuery } from "./language.js";

const MATCHES = `query($query: String, $namesFrom: NamesFrom) {
  all: articles(filter: { query: $query, namesFrom: $namesFrom }, first: 3) { totalCount nodes { id headline feedTitle } }
  publishable: articles(filter: { query: $query, namesFrom: $namesFrom, publishable: true }, first: 3) { totalCount nodes { id } } }`;

export function preview(signal) {
  const nextSignal = successive(signal);
  const element = h("div.matches", { role: "status" });

  /** `namesFrom` is the view or the feed that settles which feeds the query names. */
  async function show(query, namesFrom) {
    const current = nextSignal();
    if (!query.trim()) return fill(element, h("p.hint", "What the query matches shows here."));
    try {
      fill(element, matches(await request(MATCHES, { query, namesFrom }, { signal: current })));
    } catch (error) {
      if (!isMoot(error)) fill(element, h("p.hint", aboutQuery(error)));
    }
  }

  return { element, show };
}

function matches({ all, publishable }) {
  const privateCount = all.totalCount - publishable.totalCount;
  const row = ({ id, headline, feedTitle }) => h("li.label",
    !publishable.nodes.some((article) => article.id === id) && sign("private", "Private"),
    dotted(h("bdi", headline), feedTitle && h("bdi.hint", feedTitle)),
  );
  return [
    h("p", dotted(
      h("strong", all.totalCount ? `Matches ${count(all.totalCount, "article")} now` : "Matches nothing now"),
      privateCount > 0 && `${privateCount.toLocaleString()} private, never published`,
    )),
    h("ul", all.nodes.map(row)),
  ];
}
