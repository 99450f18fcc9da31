// What stands under an article's heading: recordings, the best text there is, files and categories.
import { request } from "../../api/client.js";
import { poll } from "../../api/polling.js";
import { nextStep, playOrPause } from "../../shell/player.js";
import { library } from "../../state/library.js";
import { waiting } from "../../state/outbox.js";
import { NEW_TAB, fill, h, webUrl } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { loaded } from "../../ui/panels.js";
import { dotted, fileSize, runningTime } from "../../ui/wording.js";
import { unsubscribeLink } from "../feeds/newsletters.js";
import { BODY } from "./bodies.js";
import { articleNodes } from "./body.js";
import { picture, showPictures } from "./pictures.js";

/** `onLoaded` is called whenever the text has come, with the element that holds it and the body. */
export function articleContents(article, bodies, onLoaded, signal, isSaved) {
  const note = h("p.hint.full-text", { role: "status" });
  // A failure is news only to someone who asked, or whose star was to keep the page.
  let wasAsked = isSaved;
  let [isWatching, isLoading, wasStarred] = [false, true, article.starred];
  let known, shownHtml;

  const { element, redraw } = loaded(async () => {
    const body = await bodies.of(article).finally(() => (isLoading = false));
    // A star may have been set since the body was loaded.
    if (body?.fullText?.status === "PENDING" || (!known && body && article.starred && !body.keptStatus)) watch();
    [known, shownHtml] = [body, body?.keptHtml];
    drawNote();
    const parts = body ? drawn(article, body, isSaved, signal) : [h("div.prose", missing(article, "This article is no longer kept. "))];
    onLoaded(parts.find((part) => part?.className === "prose"), body);
    return parts;
  });

  function drawNote() {
    const { status, error } = known?.fullText ?? {};
    const ofText = { PENDING: "Fetching the full text.", FAILED: wasAsked && `No full text: ${error}` }[status];
    const ofStar = {
      KEPT: "Your star keeps this page.",
      PENDING: "Fetching the page for your star to keep.",
      FAILED: `Your star keeps the feed's text, but not the page. ${error}`,
    }[article.starred && known?.keptStatus];
    fill(note, (wasAsked && ofText) || ofStar || ofText);
  }

  function drawStar() {
    if (article.starred && !wasStarred) watch();
    wasStarred = article.starred;
    drawNote();
  }

  function take(body) {
    bodies.replace(article.id, body);
    known = body;
    drawNote();
    const isDone = body?.fullText?.status !== "PENDING";
    if (isDone && body?.keptHtml !== shownHtml) redraw();
    return isDone;
  }

  async function watch() {
    if (isWatching) return;
    isWatching = true;
    const look = () => request(`query($id: ID!) { article(id: $id) { ${BODY} } }`, { id: article.id }, { signal });
    // Until the server has the star, it has nothing to say of the page.
    const hasUnsentStar = () => waiting().some(({ articleId, name }) => articleId === article.id && name === "starred");
    await poll(async () => !hasUnsentStar() && take((await look()).article), signal, { first: 700, longest: 15_000 });
    isWatching = false;
  }

  async function fetchFullText() {
    wasAsked = true;
    const mutation = `mutation($id: ID!) { fetchFullText(articleId: $id) { ${BODY} } }`;
    const { fetchFullText: body } = await request(mutation, { id: article.id });
    if (!take(body)) watch();
  }

  return { elements: [note, element], fetchFullText, drawStar, isLoading: () => isLoading };
}

function drawn(article, { keptHtml, pictures, enclosures, categories, playedSeconds, unsubscribeUrl }, isSaved, signal) {
  const files = { audio: [], video: [], image: [], other: [] };
  for (const file of enclosures.filter(({ url }) => webUrl(url))) files[kindOf(file, article)].push(file);
  const nodes = articleNodes(keptHtml);
  const inText = [...nodes.querySelectorAll("img")].map((image) => image.dataset.picture);
  const known = (url) => pictures.find((one) => one.url === url);
  showPictures(nodes, article.id, pictures);
  const isKept = inText.some((source) => source?.startsWith("/"));
  const gallery = files.image.length > 1 && !isKept ? files.image.map(({ url }) => url).filter((url) => !inText.includes(url)) : [];
  const recordings = ["audio", "video"].flatMap((kind) => files[kind].map((file) => ({ ...file, kind })));
  const artwork = () => picture(article.id, known(article.thumbnail?.url) ?? article.thumbnail ?? pictures[0]);
  const button = (file, n) => playButton(article, { ...file, artwork, resumes: n === 0, playedSeconds }, recordings.length > 1, signal);
  return [
    recordings.length > 0 && h("div.recordings", recordings.map(button)),
    h("div.prose", { dir: "auto" },
      !inText.length && !gallery.length && picture(article.id, known(article.thumbnail?.url) ?? article.thumbnail),
      keptHtml ? nodes : !enclosures.length && missing(article, isSaved ? "" : "The feed gives no text. "),
      gallery.map((url) => picture(article.id, known(url) ?? { url })),
    ),
    unsubscribeLink({ unsubscribeUrl }),
    files.other.length > 0 && h("ul.files", { "aria-label": "Files" }, files.other.map((file) =>
      h("li", dotted(h("a", { href: file.url, ...NEW_TAB }, nameOf(file)), fileSize(file.sizeBytes))),
    )),
    categories.length > 0 && h("ul.categories", { "aria-label": "Categories" }, categories.map((name) => h("li", { dir: "auto" }, name))),
  ];
}

function playButton(article, recording, isNamed, signal) {
  const button = h("button.button", { onclick: () => playOrPause(article, recording) });

  function draw() {
    const step = nextStep(article, recording);
    fill(button, icon(step === "Pause" ? "pause" : "resume"), dotted(`${step} ${recording.kind}`, isNamed && nameOf(recording), runningTime(recording.durationSeconds)));
  }

  for (const name of ["player", "articles"]) library.addEventListener(name, draw, { signal });
  draw();
  return button;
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
