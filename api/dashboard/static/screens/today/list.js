// Today's topics on the page: the top ones in full, and then the rest by folder.
import { amended } from "../../shell/router.js";
import { h, set } from "../../ui/dom.js";
import { feedIcon, icon } from "../../ui/icons.js";
import { action } from "../../ui/notices.js";
import { count } from "../../ui/wording.js";
import { drawRowMarks, row } from "../reading/row.js";

const [SHOWN_OF_A_TOPIC, SHOWN_OF_A_FOLDER] = [3, 6];

/** `on` has `done`, which takes articles, and `prefer`, which takes a topic and whether more is wanted. */
export function topicList(day, on, { lead, foot }) {
  const [rows, sections] = [new Map(), new Map()];
  const button = (text, run, label) => h("button.quiet", { onclick: action(run), "aria-label": label }, text);
  const others = day.restArticles;
  const element = h("div.scroller", h("div.day",
    lead,
    day.top.map(topTopic),
    others.length > 0 && h("header.rest-head",
      h("h2", day.top.length ? "The rest" : "By folder"),
      h("button.button", { onclick: action(() => on.done(others)) }, icon("checks"), "Done with the rest"),
    ),
    day.rest.map(folder),
    foot,
  ));
  let selected;

  function kept(article, drawn) {
    rows.set(article.id, drawn);
    return drawn;
  }

  function headline(article) {
    const { id, title, feed, feedTitle } = article;
    const drawn = h("a.headline", { href: amended({ article: id }), "data-article": id },
      feed && feedIcon(feed),
      h("span.headline-text", h("bdi.headline-title", title), " ", h("span.spoken.marks"), h("bdi.headline-feed", feed?.title ?? feedTitle)),
    );
    drawHeadline(drawn, article);
    return kept(article, drawn);
  }

  /** Shows the first few, and the others at a press. */
  function someOf(parts, most, noun) {
    if (parts.length <= most + 1) return parts;
    return [parts.slice(0, most), h("details.more", h("summary", count(parts.length - most, `more ${noun}`)), parts.slice(most))];
  }

  function topTopic(topic) {
    const [best, ...more] = topic.articles;
    const section = h("section.topic", { "aria-label": best.title },
      kept(best, row(best)),
      h("div.topic-body",
        topic.passages.length > 0 && h("p.topic-text", { dir: "auto" }, topic.passages.map(passage)),
        someOf(more.map(headline), SHOWN_OF_A_TOPIC, "report"),
        h("footer",
          h("p.reasons", topic.reasons.map((reason) => [h("bdi", reason), " "])),
          h("div.topic-tools",
            button("More like this", () => on.prefer(topic, true)),
            button("Less", () => on.prefer(topic, false), "Less like this"),
            button([icon("check"), "Done with this topic"], () => on.done(topic.articles)),
          ),
        ),
      ),
    );
    sections.set(topic, section);
    drawDone(topic);
    return section;
  }

  function folder([name, topics]) {
    const lines = topics.map(({ articles: [best, ...more] }) => h("div", headline(best), more.length > 0 && h("div.beneath", more.map(headline))));
    const articles = topics.flatMap((topic) => topic.articles);
    return h("section.day-folder", { "aria-label": name },
      h("header", h("h3", h("bdi", name), h("span.count", articles.length.toLocaleString())), button([icon("check"), "Done"], () => on.done(articles), `Done with ${name}`)),
      someOf(lines, SHOWN_OF_A_FOLDER, "topic"),
    );
  }

  function drawDone(topic) {
    sections.get(topic)?.classList.toggle("done", topic.articles.every(({ read }) => read));
  }

  function drawMarks(article) {
    const drawn = rows.get(article.id);
    if (drawn?.matches(".row")) drawRowMarks(drawn, article);
    else if (drawn) drawHeadline(drawn, article);
    drawDone(day.top.find(({ articles }) => articles.includes(article)));
  }

  function select(id, isScrolledTo) {
    selected?.removeAttribute("aria-current");
    selected = rows.get(id);
    if (!selected) return;
    set(selected, { "aria-current": true });
    selected.closest("details")?.toggleAttribute("open", true);
    if (isScrolledTo) selected.scrollIntoView({ block: "nearest" });
  }

  return { element, timeline: day, loadMore: () => {}, select, drawMarks, focusSelected: () => selected?.focus(), lastScrolledPast: () => undefined };
}

function drawHeadline(element, { read, starred }) {
  element.classList.toggle("read", read);
  element.classList.toggle("starred", starred);
  element.querySelector(".marks").textContent = [!read && "Unread.", starred && "Starred."].filter(Boolean).join(" ");
}

/** The model's words stay text. Only the links to the articles that it cites are ours. */
function passage({ text, articles }) {
  const cited = ({ id, title, feedTitle }) => h("a.citation", { href: amended({ article: id }), "data-article": id, title }, h("bdi", feedTitle));
  return [text, " ", articles.map((article) => [cited(article), " "])];
}
