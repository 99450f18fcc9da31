// The parts that pages are made of.
import { request } from "../api/client.js";
import { poll, successive } from "../api/polling.js";
import { library } from "../state/library.js";
import { fill, h, redrawer } from "./dom.js";
import { icon } from "./icons.js";
import { isMoot } from "./notices.js";

export function page(title, tools, ...content) {
  return h("div.page", h("header.page-head", h("h1", { tabindex: -1 }, title), h("div.buttons", tools)), content);
}

export function card(title, about, ...content) {
  return h("section.card", h("h2", title), about && h("p.about", about), content);
}

/** `choices` are `[text, href, isCurrent]`. */
export function tabs(label, choices) {
  const links = choices.map(([text, href, isCurrent], n) =>
    h("a", { href, "aria-current": isCurrent ? "page" : null, "data-key": `${label} ${n}` }, text),
  );
  return h("nav.tabs", { "aria-label": label }, links);
}

export function pill(tone, text) {
  return h(`span.pill.${tone}`, text);
}

export function entry(title, details, ...tools) {
  return h("li.entry", h("div", h("p.entry-title", title), h("p.details", details)), h("div.buttons", tools));
}

export function entries(rows, whenEmpty) {
  return rows.length ? h("ul.entries", rows) : h("p.none", whenEmpty);
}

export function blank(iconName, title, text, ...buttons) {
  return h("div.blank", icon(iconName), h("h2", title), h("p", text), h("div.buttons", buttons));
}

/** Says that what the user is waiting for needs a worker, and that none is running. */
export function noWorker(what) {
  return trouble("No worker is running", `${what} once the operator starts one with “feedloom worker”.`);
}

export function trouble(title, text) {
  return h("div.trouble", h("p", h("strong", title)), h("p", text));
}

export function spinner() {
  return h("div.spinner", { role: "progressbar", "aria-label": "Loading" });
}

export function failure(error, retry) {
  const again = h("button.button", { onclick: retry, "data-outage": error.code === "UNAVAILABLE" }, "Try again");
  return h("div", { role: "alert" }, blank("warning", error.heading ?? "That did not load", error.message, again));
}

// What failed for want of the server is tried again once the server answers.
library.addEventListener("loaded", () => {
  if (library.error || document.hidden) return;
  for (const again of document.querySelectorAll("[data-outage]")) again.click();
});

/** An element that shows what `draw` resolves to, or why it failed. `redraw` runs it again. */
export function loaded(draw) {
  const element = h("div.stack", spinner());
  async function redraw() {
    try {
      fill(element, await draw(redraw));
    } catch (error) {
      if (!isMoot(error)) fill(element, failure(error, redraw));
    }
  }
  redraw();
  return { element, redraw };
}

/**
 * Like `loaded`, for what the library does not hold. It calls `look` again whenever the library is
 * pulled, and sooner while the answer `isWaiting`, and draws each change.
 */
export function watched({ look, isWaiting = () => false, draw }, signal) {
  const nextSignal = successive(signal);
  const element = h("div.stack", spinner());
  const show = redrawer(element);
  let isLooking = false;
  let timesAsked = 0; // what the user has asked for is drawn even if it is the same

  async function redraw({ isQuiet } = {}) {
    if (isQuiet && (isLooking || document.hidden)) return;
    if (!isQuiet) timesAsked++;
    const current = nextSignal();
    const isDone = async () => {
      const known = await look(current);
      show([known, timesAsked], () => draw(known));
      return !isWaiting(known);
    };
    isLooking = true;
    try {
      if (!(await isDone())) poll(isDone, current, { longest: 10_000 });
    } catch (error) {
      if (!isMoot(error) && !isQuiet) show(error.message, () => failure(error, redraw));
    }
    if (!current.aborted) isLooking = false;
  }

  library.addEventListener("loaded", () => redraw({ isQuiet: true }), { signal });
  redraw();
  return { element, redraw };
}

/** A `look` for `watched`. */
export function asking(query) {
  return (signal) => request(query, {}, { signal });
}

export function searchBox(label, attributes, onsearch) {
  const input = h("input", { type: "search", "aria-label": label, placeholder: label, maxlength: 200, ...attributes });
  const onsubmit = (event) => {
    event.preventDefault();
    onsearch(input.value.trim());
  };
  return { input, element: h("form.search", { role: "search", onsubmit }, icon("search"), input) };
}

export function afterTyping(run, signal) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || run(), 400);
  };
}
