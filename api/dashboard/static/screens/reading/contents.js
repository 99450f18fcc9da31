// What stands under an article's heading: recordings, the best text there is, files and categories.
import { request } from "../../api/client.js";
import { poll } from "../../api/polling.js";
import { play } from "../../shell/player.js";
import { unsentPosition } from "../../state/positions.js";
import { NEW_TAB, fill, h, webUrl } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { loaded } from "../../ui/panels.js";
import { dotted, fileSize, runningTime } from "../../ui/wording.js";
import { BODY } from "./bodies.js";
import { articleNodes } from "./body.js";
import { picture, pictureOf } from "./row.js";

/** `onLoaded` is called whenever the text has come, with the element that holds it. */
export function articleContents(article, bodies, onLoaded, signal) {
  const note = h("p.hint.full-text", { role: "status" });
  // A failure is news only to someone who asked; a star asks too, for articles that are whole.
  let wasAsked = false;
  let [isWatching, isLoading] = [false, true];

  const { element, redraw } = loaded(async () => {
    const body = await bodies.of(article).finally(() => (isLoading = false));
    if (body?.fullText?.status === "PENDING") watch();
    drawNote(body?.fullText);
    const parts = body ? drawn(article, body) : [h("div.prose", missing(article, "This article is no longer kept. "))];
    onLoaded(parts.find((part) => part?.className === "prose"));
    return parts;
  });

  function drawNote(fullText) {
    fill(note, { PENDING: "Fetching the full text.", FAILED: wasAsked && `No full text: ${fullText?.error}` }[fullText?.status]);
  }

  function take(body) {
    bodies.replace(article.id, body);
    const isDone = body?.fullText?.status !== "PENDING";
    if (isDone) redraw();
    return isDone;
  }

  async function watch() {
    if (isWatching) return;
    isWatching = true;
    const look = () => request(`query($id: ID!) { article(id: $id) { ${BODY} } }`, { id: article.id }, { signal });
    await poll(async () => take((await look()).article), signal, { first: 700, longest: 15_000 });
    isWatching = false;
  }

  async function fetchFullText() {
    wasAsked = true;
    const mutation = `mutation($id: ID!) { fetchFullText(articleId: $id) { ${BODY} } }`;
    const { fetchFullText: body } = await request(mutation, { id: article.id });
    drawNote(body.fullText);
    if (!take(body)) watch();
  }

  return { elements: [note, element], fetchFullText, isLoading: () => isLoading };
}

function drawn(article, { keptHtml, enclosures, categories, playedSeconds }) {
  const files = { audio: [], video: [], image: [], other: [] };
  for (const file of enclosures.filter(({ url }) => webUrl(url))) files[kindOf(file, article)].push(file);
  const nodes = articleNodes(keptHtml);
  const inText = [...nodes.querySelectorAll("img")].map((image) => image.getAttribute("src"));
  const isKept = inText.some((source) => source?.startsWith("/"));
  const gallery = files.image.length > 1 && !isKept ? files.image.map(({ url }) => url).filter((url) => !inText.includes(url)) : [];
  const recordings = ["audio", "video"].flatMap((kind) => files[kind].map((file) => ({ ...file, kind })));
  const playButton = (file, n) => h("button.button", { onclick: () => play(article, file, { resumes: n === 0, playedSeconds }) },
    icon("resume"), dotted(`${n === 0 && (unsentPosition(article.id)?.value ?? playedSeconds) ? "Resume" : "Play"} ${file.kind}`, recordings.length > 1 && nameOf(file), runningTime(file.durationSeconds)),
  );
  return [
    recordings.length > 0 && h("div.recordings", recordings.map(playButton)),
    h("div.prose", { dir: "auto" },
      !inText.length && !gallery.length && picture(pictureOf(article)),
      keptHtml ? nodes : !enclosures.length && missing(article, "The feed gives no text. "),
      gallery.map(picture),
    ),
    files.other.length > 0 && h("ul.files", { "aria-label": "Files" }, files.other.map((file) =>
      h("li", dotted(h("a", { href: file.url, ...NEW_TAB }, nameOf(file)), fileSize(file.sizeBytes))),
    )),
    categories.length > 0 && h("ul.categories", { "aria-label": "Categories" }, categories.map((name) => h("li", { dir: "auto" }, name))),
  ];
}

function kindOf({ url, mimeType }, { audioUrl }) {
  return mimeType?.match(/^(audio|video|image)\//)?.[1] ?? (url === audioUrl ? "audio" : "other");
}

function nameOf({ url }) {
  return url.replace(/[?#].*/, "").split("/").findLast(Boolean);
}

function missing(article, why) {
  return h("p.hint", why, webUrl(article.link) && h("a", { href: article.link, ...NEW_TAB }, "Read it on its site."));
}
