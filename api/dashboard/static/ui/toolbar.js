// Turns a list of actions into a toolbar, the menu of what the toolbar has no room for, and keys.
//
// An action has a `label`, an `icon` and `run`, and may have these:
//   place    "always" in the toolbar, there only in a "wide" window, or "nowhere" but on its key.
//            Without a place it is in the menu.
//   short    The word under its icon on a phone.
//   key      Its key.
//   when     Whether it applies now.
//   isOn     Its state, if it is a switch.
//   href     In place of `run`, an address to open in a new tab.
//   repeats  It is meant to be pressed many times in a row.
// Each of these functions gets the toolbar's `subject`.
import { openMenu } from "./dialogs.js";
import { NEW_TAB, h, set } from "./dom.js";
import { icon } from "./icons.js";
import { action as guarded } from "./notices.js";

/** Call `draw` whenever a `when` or an `isOn` may have changed. `perform` does what an action's button would. */
export function toolbar(actions, subject) {
  const applies = (action) => !action.when || Boolean(action.when(subject));
  const runners = new Map(actions.map((action) => [action, action.repeats ? () => action.run(subject) : guarded(() => action.run(subject))]));
  const buttons = new Map(actions.filter(({ place }) => place && place !== "nowhere").map((action) => [action, button(action)]));
  const more = h("button.tool.more-actions", { type: "button", "aria-label": "More", title: "More", "aria-haspopup": "dialog", onclick: showMenu }, icon("more"), caption("More"));

  function control(action, classes, attributes, ...content) {
    if (action.href) return h(`a.${classes}`, { href: action.href(subject), ...NEW_TAB, ...attributes }, icon(action.icon), content);
    return h(`button.${classes}`, { type: "button", onclick: runners.get(action), "aria-pressed": action.isOn?.(subject), ...attributes }, icon(action.icon), content);
  }

  function button(action) {
    const { label, short, key, place, repeats } = action;
    return control(action, `tool.${place}`, { "aria-label": label, title: key ? `${label} (${keyName(key)})` : label, "data-repeats": repeats }, caption(short));
  }

  function showMenu() {
    const left = actions.filter((action) => action.place !== "nowhere" && applies(action) && !buttons.get(action)?.checkVisibility());
    openMenu(more, left.map((action) => control(action, "item", {}, action.label, action.key && h("kbd", { "aria-hidden": true }, keyName(action.key)))));
  }

  function draw() {
    for (const [action, element] of buttons) set(element, { hidden: !applies(action), "aria-pressed": action.isOn?.(subject) });
    more.classList.toggle("spare", !actions.some((action) => !action.place && applies(action)));
  }

  function perform(action) {
    if (!applies(action)) return;
    if (action.href) window.open(action.href(subject), "_blank", "noopener,noreferrer");
    else runners.get(action)();
  }

  draw();
  return { elements: [...buttons.values(), more], draw, perform };
}

/** For a page's head: buttons with their labels, which a phone has in the menu. */
export function pageTools(actions) {
  const { elements } = toolbar(actions.map((action) => ({ ...action, place: "wide", short: action.label })));
  for (const button of elements.slice(0, -1)) set(button, { class: "button wide", title: null });
  return elements;
}

export function caption(text) {
  return text && h("span.caption", text);
}

export function keyName(key) {
  return key === "Escape" ? "Esc" : key;
}
