// Plays one recording outside the screens, so that it goes on while the user moves about.
import { sendMarks } from "../state/marks.js";
import { beforePageGoes } from "../state/places.js";
import { queuePosition, serverPositions, unsentPosition } from "../state/positions.js";
import { prefer, preferences } from "../state/preferences.js";
import { NEW_TAB, fill, h } from "../ui/dom.js";
import { iconButton } from "../ui/icons.js";
import { link } from "./router.js";

const SPEEDS = [0.75, 1, 1.25, 1.5, 1.75, 2];
const SAVE_EVERY_SECONDS = 20;
export const dock = h("aside.player", { "aria-label": "Player", hidden: true });
let current;
/** By article, where this page last played it, for when the server cannot be asked. */
const playedHere = new Map();

/** An article has one position, so only its main recording `resumes`. `playedSeconds` may be out of date. */
export function play(article, { url, kind }, { resumes, playedSeconds }) {
  const mayHaveMoved = resumes && current?.media.paused; // on another device
  if (current?.url === url && !current.media.error && !mayHaveMoved) return current.media.play();
  stop();
  const ended = new AbortController();
  const media = h(kind, { src: url, controls: true, autoplay: true, playsinline: true, "aria-label": article.title, onerror });
  const onchange = ({ target }) => prefer({ speed: (media.playbackRate = Number(target.value)) });
  const speeds = SPEEDS.map((speed) => h("option", { value: speed, selected: speed === preferences.speed }, `${speed}×`));
  media.defaultPlaybackRate = media.playbackRate = preferences.speed;
  /** Undefined until the position to resume at is known, so that it is not overwritten by 0. */
  let saved;

  function save() {
    const seconds = media.ended ? 0 : Math.floor(media.currentTime);
    if (saved === undefined || seconds === saved || !media.readyState) return;
    queuePosition(article.id, seconds, saved);
    playedHere.set(article.id, (saved = seconds));
    sendMarks();
  }

  async function resume() {
    if (unsentPosition(article.id)) await sendMarks(); // which drops it if another device has played on
    const known = await serverPositions([article.id], ended.signal).catch(() => playedHere);
    if (ended.signal.aborted) return;
    saved = unsentPosition(article.id)?.value ?? known.get(article.id) ?? playedSeconds ?? 0;
    if (saved) media.currentTime = saved;
  }

  function onerror() {
    const tryIt = h("a", { href: url, ...NEW_TAB }, "Open it by itself.");
    media.replaceWith(h("p.error", { role: "alert" }, "The file is missing, or this browser cannot play it. ", tryIt));
  }

  function end() {
    save();
    saved = undefined;
    clearInterval(timer);
    ended.abort();
  }

  const timer = setInterval(save, 1000 * SAVE_EVERY_SECONDS);
  media.addEventListener("pause", save);
  beforePageGoes(save, ended.signal);
  if (resumes) resume();
  current = { url, media, end };
  fill(dock,
    h("a.label", { href: link("read", { show: "all", article: article.id }), dir: "auto" }, article.title),
    media,
    h("select", { "aria-label": "Speed", onchange }, speeds),
    iconButton("close", "Close the player", { onclick: stop }),
  );
  dock.hidden = false;
}

function stop() {
  current?.end();
  current = null;
  dock.hidden = true;
  dock.replaceChildren();
}
