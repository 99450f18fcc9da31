// What a finger's drags do in a list and in an article. phone.css draws them, from `--drag`.
import { directionOf } from "../../ui/direction.js";
import { h } from "../../ui/dom.js";
import { ACTING_PIXELS, onDrag } from "../../ui/drags.js";
import { icon } from "../../ui/icons.js";
import { notify } from "../../ui/notices.js";

const SIDEWAYS = ["left", "right"];

/** Swiping a row in `listed` to the right marks it read or unread, and to the left stars it. Pulling down refreshes. */
export function listGestures(listed, reader, refresh) {
  onDrag(listed, (target, direction) => {
    if (direction === "down") return target.closest(".scroller")?.scrollTop > 0 ? null : pull(listed, refresh);
    const row = SIDEWAYS.includes(direction) && target.closest(".row, .headline");
    const article = row && reader.timeline.withId(row.dataset.article);
    if (!article) return null;
    return follow(row, (sign) => reader.toggleListed(article, sign > 0 ? "read" : "starred"), [
      hint("left.reads", article.read ? "unread" : "check", article.read ? "Unread" : "Read"),
      hint("right.stars", "star", article.starred ? "Unstar" : "Star"),
    ]);
  });
}

function pull(listed, refresh) {
  return follow(listed, (sign) => sign > 0 && refresh(), [hint("top", "refresh")]);
}

/** Swiping an article turns the page as in a book: so the other way round in a list that is mostly right to left. */
export function articleGestures(reader) {
  onDrag(reader.element, (target, direction) => {
    const scroller = SIDEWAYS.includes(direction) && target.closest(".scroller");
    if (!scroller) return null;
    // By the list and not by the article, or two swipes the same way could go there and back.
    const titles = reader.timeline.articles.slice(0, 40).map(({ title }) => title);
    const forward = directionOf(titles.join(" ")) === "rtl" ? 1 : -1;
    const nameOf = (sign) => (sign === forward ? "Next" : "Previous");

    async function turn(sign) {
      reader.element.style.setProperty("--turn", -sign);
      if (!(await reader.step(sign * forward))) notify(`There is no ${nameOf(sign).toLowerCase()} article.`);
    }

    return follow(scroller.parentElement, turn, [hint("left", "left", nameOf(1)), hint("right", "right", nameOf(-1))]);
  });
}

/** What a drag uncovers on one side. A screen reader has the buttons instead. */
function hint(classes, iconName, text) {
  return h(`span.drag-hint.at-${classes}`, { "aria-hidden": true }, h("span", icon(iconName), text));
}

/** Lets the element follow the finger and uncover its hints. `act` gets the side to which it was let go. */
function follow(element, act, hints) {
  for (const old of element.querySelectorAll(":scope > .drag-hint")) old.remove();
  element.append(...hints);
  element.classList.add("hinting", "dragged");
  return {
    move(distance) {
      element.style.setProperty("--drag", `${distance}px`);
      element.classList.toggle("armed", Math.abs(distance) >= ACTING_PIXELS);
    },
    async end(sign) {
      element.classList.remove("dragged", "armed");
      element.style.removeProperty("--drag");
      if (sign) act(sign);
      await Promise.allSettled(element.getAnimations().map(({ finished }) => finished));
      for (const one of hints) one.remove();
      element.classList.toggle("hinting", Boolean(element.querySelector(":scope > .drag-hint"))); // another drag may have begun
    },
  };
}
