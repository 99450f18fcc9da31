// Pictures come from this server, so that no publisher learns who reads what. The worker fetches each
// when the reader comes near it. No request waits for the worker, as a browser has few connections.
import { request } from "../../api/client.js";
import { sleep } from "../../api/polling.js";
import { NEW_TAB, h, set, webUrl } from "../../ui/dom.js";
import { notify } from "../../ui/notices.js";

export const PICTURE = "url status src width height";
const FETCH = `mutation($wanted: [WantedPicture!]!) { fetchPictures(wanted: $wanted) { ${PICTURE} } query { server { hasWorker } } }`;
const [AT_ONCE, AHEAD] = [50, 8];
const [FIRST_PAUSE, LONGEST_PAUSE, PATIENCE] = [350, 5000, 90_000];

/** By element that has no picture yet: `{ articleId, picture, isAwaited, since }`. */
const lacking = new WeakMap();
const asked = new Set();
const [comingArticles, fetchedAhead] = [new Set(), new Set()];
const toldOfNoWorker = new WeakSet(); // articles' texts
let pause = null; // until the next look; null while nothing is asked for

const inSight = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
    inSight.unobserve(target);
    ask(target, true);
    const near = [...(target.closest(".scroller")?.querySelectorAll(".coming") ?? [])];
    const isInText = Boolean(target.closest(".prose"));
    for (const next of near.slice(near.indexOf(target) + 1).slice(0, AHEAD)) ask(next, isInText);
  }
});

/** A picture that is no part of the text. It leaves no gap if it does not load. */
export function picture(articleId, known) {
  return known && shown(h("img.picture", { loading: "lazy", alt: "", "data-picture": known.url }), articleId, known);
}

/** Gives an article's text its pictures. body.js has put their addresses aside. */
export function showPictures(nodes, articleId, known) {
  const elements = [...nodes.querySelectorAll("[data-picture]")];
  for (const element of elements) {
    const url = element.dataset.picture;
    shown(element, articleId, known.find((one) => one.url === url) ?? { url, src: url.startsWith("/") ? url : null });
  }
  for (const element of elements.slice(0, AHEAD)) ask(element, true);
}

/** Has the first pictures of an article fetched before it is opened. */
export function fetchAhead({ id, keptHtml, pictures }) {
  if (!fetchedAhead.has(id) && pictures.length < 2 && /<img [^>]*src="http/.test(keptHtml)) {
    comingArticles.add(id);
    fetchedAhead.add(id);
    look();
  }
}

function shown(element, articleId, known) {
  const isImage = element.matches("img");
  // The cache may have dropped it since the article was loaded.
  element.addEventListener("error", () => (known.src && !known.url.startsWith("/") && !element.dataset.retried ? retry() : fail(element, known)));
  if (known.src) draw(element, known);
  else wait();
  return element;

  function retry() {
    element.dataset.retried = true;
    wait();
  }

  function wait() {
    element.classList.add("coming");
    if (isImage) element.src = blank(element);
    lacking.set(element, { articleId, picture: known });
    inSight.observe(element);
  }
}

/** An empty picture that holds the room which the publisher has stated. */
function blank(element) {
  const [width, height] = ["width", "height"].map((name) => Number(element.getAttribute(name)) || 0);
  return `data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg" width="${height && width}" height="${width && height}"/>`;
}

function draw(element, { src, width, height }) {
  element.classList.remove("coming");
  if (!element.matches("img")) return set(element, { poster: src });
  if (width) {
    set(element, { width: element.getAttribute("width") ?? width });
    element.style.aspectRatio = `${width} / ${height}`;
  }
  element.src = src;
}

/** The server may be refused what a browser is given, so the reader gets a link. */
function fail(element, { url }) {
  element.classList.remove("coming");
  if (element.matches(".picture")) element.remove();
  else if (element.matches("img") && webUrl(url)) {
    const label = element.alt || "Picture";
    element.replaceWith(element.closest("a") ? h("span.lost-picture", label) : h("a.lost-picture", { href: url, ...NEW_TAB }, label));
  }
}

function ask(element, isAwaited) {
  const wish = lacking.get(element);
  if (!wish || wish.isAwaited || (wish.since && !isAwaited)) return;
  Object.assign(wish, { isAwaited, since: Date.now() });
  asked.add(element);
  look();
}

/** One loop asks for all that is wanted, less and less often while nothing new is. */
async function look() {
  const isLooking = pause !== null;
  pause = 0;
  if (isLooking) return;
  await sleep(0);
  while (asked.size || comingArticles.size) {
    pause = Math.min(Math.max(pause * 1.4, FIRST_PAUSE), LONGEST_PAUSE);
    await askServer().catch((error) => {
      if (!error.code) throw error;
      pause = LONGEST_PAUSE;
    });
    for (let waited = 0; waited < Math.max(pause, FIRST_PAUSE); waited += FIRST_PAUSE) await sleep(FIRST_PAUSE);
  }
  pause = null;
}

async function askServer() {
  for (const element of asked) {
    const wish = lacking.get(element);
    if (!element.isConnected) {
      asked.delete(element);
      wish.isAwaited = false;
      inSight.observe(element); // its list may come back
    } else if (wish.isAwaited && Date.now() - wish.since > PATIENCE) {
      asked.delete(element);
      fail(element, wish.picture);
    }
  }
  const inOrder = [...asked].sort((a, b) => urgency(b) - urgency(a)).map((element) => [element, lacking.get(element)]);
  const batch = inOrder.sort(([, a], [, b]) => b.isAwaited - a.isAwaited).slice(0, AT_ONCE - comingArticles.size);
  const wanted = [
    ...batch.map(([, { articleId, picture: { url }, isAwaited }]) => ({ articleId, url, isAwaited })),
    ...[...comingArticles].map((articleId) => ({ articleId, isAwaited: false })),
  ];
  comingArticles.clear();
  if (!wanted.length) return;
  const { fetchPictures: found, query: { server } } = await request(FETCH, { wanted });
  for (const [element, { picture: known, isAwaited }] of batch) {
    const now = found.find(({ url }) => url === known.url) ?? { status: "FAILED" };
    // What lies ahead is asked about again when the reader comes to it.
    if (now.status !== "PENDING" || !isAwaited) asked.delete(element);
    if (now.status !== "PENDING") {
      lacking.delete(element);
      (now.src ? draw : fail)(element, Object.assign(known, now));
    }
  }
  if (!server.hasWorker) awaitWorker();
}

/** Pictures are fetched from the top of the screen down. Those that the reader has passed come last. */
function urgency(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 ? -top : top - Number.MAX_SAFE_INTEGER;
}

/** Tells the reader of each article why its pictures do not come, and keeps them from being given up. */
function awaitWorker() {
  for (const element of asked) {
    lacking.get(element).since = Date.now();
    const text = element.closest(".prose");
    if (text && !toldOfNoWorker.has(text)) {
      toldOfNoWorker.add(text);
      notify("No worker is running, so the pictures have to wait for one.");
    }
  }
}
