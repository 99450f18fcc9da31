import { h, spoken, svg } from "./dom.js";

const RING = "M3.5 12a8.5 8.5 0 1 0 17 0 8.5 8.5 0 1 0-17 0";
const PATHS = {
  account: "M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4.5 20c1-3.3 4-4.5 7.5-4.5s6.5 1.2 7.5 4.5",
  add: "M12 5v14M5 12h14",
  admin: "M4 7h9m4 0h3M4 17h3m4 0h9M13 7a2 2 0 1 0 4 0 2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  all: "M4 6h16M4 12h16M4 18h10",
  audio: "M4 10v4M8 7v10M12 4v16M16 8v8M20 11v2",
  back: "M19 12H5m6-6-6 6 6 6",
  check: "m5 12.5 4.5 4.5L19 7.5",
  checks: "m2.5 12.5 4.5 4.5 9-9.5M12 16l1 1 9-9.5",
  close: "m6 6 12 12M18 6 6 18",
  comments: "M4 5h16v11h-9l-4 4v-4H4z",
  copies: "M9 9h11v11H9zM5 15H4V4h11v1",
  digest: "M3 18h18M7 18a5 5 0 0 1 10 0M12 6v3M4.5 10l2 2m13-2-2 2",
  down: "m6 9 6 6 6-6",
  edit: "m4 20 1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  export: "M12 4v11m-4.5-4 4.5 4.5 4.5-4.5M5 20h14",
  feeds: "M5 5a14 14 0 0 1 14 14M5 11.5a7.5 7.5 0 0 1 7.5 7.5M5 18.5h.5v.5H5z",
  folder: "M3.5 6h6l2 2.5h9V19h-17z",
  fullText: "M6 3h9l4 4v14H6zM9 10h7M9 13.5h7M9 17h4",
  help: `${RING}M9.6 9.6a2.4 2.4 0 1 1 3.6 2.1c-.8.5-1.2.9-1.2 1.7m0 2.9v.1`,
  import: "M12 16V5M7.5 9 12 4.5 16.5 9M5 20h14",
  keys: "M3 6h18v12H3zM7 10h.1M11 10h.1M15 10h2M8 14h8",
  left: "m15 6-6 6 6 6",
  mail: "M3.5 6h17v12h-17zM4 7l8 6 8-6",
  menu: "M3.5 5h17v14h-17zM9.5 5v14M6 9h1M6 12h1",
  more: "M4.5 12a.9.9 0 1 0 1.8 0 .9.9 0 1 0-1.8 0M11.1 12a.9.9 0 1 0 1.8 0 .9.9 0 1 0-1.8 0M17.7 12a.9.9 0 1 0 1.8 0 .9.9 0 1 0-1.8 0",
  muted: "M4 9.5h3.5L12 5.5v13l-4.5-4H4zM16 9.5l5 5m0-5-5 5",
  note: "M5 4h14v10l-6 6H5zM13 20v-6h6M8.5 8h7M8.5 11.5h4",
  open: "M14 4h6v6m0-6-9 9m7 1v6H4V6h6",
  options: "m2.5 18 5-12 5 12M4.2 14h6.6M15.5 15.2a2.8 2.8 0 1 0 5.6 0 2.8 2.8 0 1 0-5.6 0M21.1 12v6",
  pause: "M9 6v12M15 6v12",
  private: "M5.5 11h13v9h-13zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  published: `${RING}M3.5 12h17M12 3.5c-4.5 4.5-4.5 12.5 0 17 4.5-4.5 4.5-12.5 0-17`,
  recent: `${RING}M12 7.5V12l3 2`,
  refresh: "M19.5 13a7.5 7.5 0 1 1-2-6.2L20 9m0-5v5h-5",
  remove: "M4 7h16M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  resume: "M8 5.5v13L18 12z",
  right: "m9 6 6 6-6 6",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.5 15.5 20 20",
  send: "M20.5 3.5 3.5 10.5l7 3 3 7zM10.5 13.5l10-10",
  share: "M12 15V3.5M8 7l4-4 4 4M8 10.5H5.5V20h13v-9.5H16",
  signOut: "M10 4H5v16h5m0-8h10m-4-4 4 4-4 4",
  skipBack: "M4.3 9A8.5 8.5 0 1 1 3.5 12.5M3.5 4.5V9H8",
  skipForward: "M19.7 9A8.5 8.5 0 1 0 20.5 12.5M20.5 4.5V9H16",
  star: "m12 3.5 2.6 5.5 6 .8-4.4 4.2 1.1 6-5.3-2.9L6.7 20l1.1-6-4.4-4.2 6-.8z",
  tag: "M4 4h7.5l9 9-7.5 7.5-9-9zM8.3 8.3h.1",
  undo: "M8.5 5 4 9.5 8.5 14M4 9.5h10.5a5 5 0 0 1 0 10H10",
  unread: `${RING}M10.5 12a1.5 1.5 0 1 0 3 0 1.5 1.5 0 1 0-3 0`,
  up: "m6 15 6-6 6 6",
  view: "M4 5h16l-6 7.5V19l-4-2v-4.5z",
  warning: `${RING}M12 7.5V13m0 3.3v.1`,
};

export function icon(name) {
  return svg("svg", { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}

/** A small icon that states something about the row that it is in. */
export function sign(name, meaning) {
  return h(`span.sign.sign-${name}`, { title: meaning }, icon(name), spoken(meaning.toLowerCase()));
}

export function iconButton(name, label, attributes) {
  return h("button.tool", { type: "button", "aria-label": label, title: label, ...attributes }, icon(name));
}

export function feedIcon(feed) {
  const onerror = ({ target }) => target.replaceWith(monogram(feed));
  return feed.iconUrl ? h("img.feed-icon", { src: feed.iconUrl, alt: "", loading: "lazy", onerror }) : monogram(feed);
}

function monogram(feed) {
  const letter = feed.title.replace(/^the\s+/i, "").match(/[\p{L}\p{N}]/u)?.[0] ?? "#";
  const element = h("span.feed-icon.monogram", { "aria-hidden": true, "data-letter": letter });
  element.style.setProperty("--hue", (Number(feed.id) * 137.5 + 110) % 360);
  return element;
}

export function brand() {
  return h("span.brand", h("img", { src: new URL("../icon.svg", import.meta.url), alt: "" }), "Feedloom");
}
