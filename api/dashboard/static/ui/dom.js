// Builds elements. A string only ever becomes text, so nothing from a feed can become markup.
import { directionOf } from "./direction.js";

/** `h("a.button.quiet", { href, onclick }, "Text", child)`; the attributes may be left out. `dir: "auto"` and `bdi` work as `setText`. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  build(element, rest);
  if (element.dir === "auto" || tag === "bdi") element.dir = directionOf(element.textContent);
  return element;
}

/** Fills an element with words of a user or a feed, which run the way that most of their letters do. */
export function setText(element, ...children) {
  element.replaceChildren(...present(children));
  element.dir = directionOf(element.textContent);
}

export function svg(tag, ...rest) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), rest);
}

function build(element, rest) {
  if (rest[0]?.constructor === Object) set(element, rest.shift());
  element.append(...present(rest));
  return element;
}

/** Null removes an attribute, and so does false outside ARIA. */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    const isFlag = typeof value === "boolean" && !name.startsWith("aria-");
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isFlag) element.toggleAttribute(name, value);
    else if (value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

/** Replaces the children. The focus moves on to the new element with the same `data-key`. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...present(children));
  if (!focused || focused === parent) return;
  const heir = focused.isConnected ? focused : withKey(parent, focused.dataset.key);
  if (!heir) parent.tabIndex = -1;
  (heir ?? parent).focus({ preventScroll: true });
}

/** Gives a function that fills `parent` by `draw`, unless what it `shows` is the same as last time. */
export function redrawer(parent) {
  let shown = null;
  return (shows, draw) => {
    const text = JSON.stringify(shows);
    if (text === shown) return;
    shown = text;
    fill(parent, draw());
  };
}

export function withKey(parent, key) {
  return key ? parent.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
}

export function spoken(text) {
  return h("span.spoken", text);
}

/** The address if it is the web's, else null. */
export function webUrl(url) {
  return /^https?:\/\//i.test(url ?? "") ? url : null;
}

export const NEW_TAB = { target: "_blank", rel: "noopener noreferrer" };
