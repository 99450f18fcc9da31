// One article in a list.
import { amended } from "../../shell/router.js";
import { fill, h, setText } from "../../ui/dom.js";
import { feedIcon, icon } from "../../ui/icons.js";
import { tagLabel } from "../../ui/tags.js";
import { listed, when } from "../../ui/wording.js";
import { picture } from "./pictures.js";
import { dateOf } from "./timeline.js";

const EXCERPT = 240;

export function drawRowMarks(element, { title, read, starred, tags, notes, matches }) {
  // A saved page gets its title late.
  setText(element.querySelector(".row-title"), matches?.headline.length > 1 ? marked(matches.headline) : title);
  element.classList.toggle("read", read);
  element.classList.toggle("starred", starred);
  element.classList.toggle("noted", notes.length > 0);
  element.querySelector(".marks").textContent = [!read && "Unread.", starred && "Starred.", notes.length > 0 && "Has notes."].filter(Boolean).join(" ");
  fill(element.querySelector(".row-tags"), tags.map((name) => h("span.tag", tagLabel(name))));
}

/** `wordDate` gives the element for the article's date. */
export function row(article, wordDate = when) {
  const { id, hasTitle, description, feed, feedTitle, audioUrl, matches, copies = [] } = article;
  const isMatch = matches?.excerpt.length > 0;
  const excerpt = isMatch ? marked(matches.excerpt) : hasTitle && description?.slice(0, EXCERPT);
  const element = h("a.row", { href: amended({ article: id }), "data-article": id },
    h("span.row-title"),
    h("span.spoken.marks"),
    h("span.row-source",
      feed && feedIcon(feed),
      h("span.label", { dir: "auto" }, feed?.title ?? feedTitle ?? "Removed feed"),
      audioUrl && icon("audio"),
      icon("note"),
      icon("star"),
      wordDate(dateOf(article)),
    ),
    excerpt && h("span.row-excerpt", { dir: "auto", "aria-hidden": !isMatch }, excerpt),
    copies.length > 0 && h("span.row-copies", icon("copies"), h("span.label", "also in ", feedsOf(copies))),
    h("span.row-tags"),
    picture(id, article.thumbnail),
  );
  drawRowMarks(element, article);
  return element;
}

/** Every second piece is a match of the search. */
function marked(pieces) {
  return pieces.map((piece, n) => (n % 2 ? h("mark", piece) : piece));
}

function feedsOf(copies) {
  const names = copies.map(({ feedTitle }) => h("bdi", feedTitle ?? "a removed feed"));
  return listed(names.length > 2 ? [names[0], `${names.length - 1} more`] : names);
}
