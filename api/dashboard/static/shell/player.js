// Plays one recording outside the screens, so that it goes on while the user moves about.
import { request } from "../api/client.js";
import { prefer, preferences } from "../state/preferences.js";
import { NEW_TAB, fill, h } from "../ui/dom.js";
import { iconButton } from "../ui/icons.js";
import { link } from "./router.js";

const SPEEDS = [0.75, 1, 1.25, 1.5, 1.75, 2];
const SAVE_EVERY_SECONDS = 20;
export const dock = h("aside.player", { "aria-label": "Player", hidden: true });
let current;

/** An article has one position, so only its main recording `resumes`. */
export function play(article, { url, kind }, resumes) {
  const mayHaveMoved = resumes && current?.media.paused; // on another device
  if (current?.url === url && !current.media.error && !mayHaveMoved) return current.media.play();
  stop();
  const ended = new AbortController();
  const media = h(kind, { src: url, controls: true, autoplay: true, playsinline: true, "aria-label": article.title, onerror });
  const onchange = ({ target }) => prefer({ speed: (media.playbackRate = Number(target.value)) });
  const speeds = SPEEDS.map((speed) => h("option", { value: speed, selected: speed === preferences.speed }, `${speed}×`));
  media.defaultPlaybackRate = media.playbackRate = preferences.speed;
  /** Undefined until the server's position is known, so that it is not overwritten by 0. */
  let saved;

  function save() {
    const seconds = media.ended ? 0 : Math.floor(media.currentTime);
    if (saved === undefined || seconds === saved || !media.readyState) return;
    saved = seconds;
    const mutation = "mutation($id: ID!, $seconds: Int!) { setPlayed(articleId: $id, seconds: $seconds) { id } }";
    request(mutation, { id: article.id, seconds }, { waits: false, keepalive: true }).catch(() => (saved &&= -1));
  }

  async function resume() {
    const { article: known } = await request("query($id: ID!) { article(id: $id) { playedSeconds } }", { id: article.id }, { signal: ended.signal });
    saved = known?.playedSeconds ?? 0;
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
  addEventListener("pagehide", save, { signal: ended.signal });
  if (resumes) resume().catch(() => {});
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
