// Plays one recording outside the screens, so that it goes on while the user moves about.
import { announce } from "../state/library.js";
import { sendMarks } from "../state/marks.js";
import { beforePageGoes } from "../state/places.js";
import { knownPosition, queuePosition, serverPositions, unsentPosition } from "../state/positions.js";
import { preferences } from "../state/preferences.js";
import { fill, h } from "../ui/dom.js";
import { playerControls } from "./player_controls.js";

const SAVE_EVERY_SECONDS = 20;
export const dock = h("aside.player", { "aria-label": "Player", hidden: true });
let current;

/**
 * What pressing a recording's button would do now: "Pause", "Resume" or "Play". A recording is
 * `{ url, kind, artwork, resumes, playedSeconds }`. An article has one position, so only its main
 * recording `resumes`. `playedSeconds` may be out of date. `artwork` makes an `img`, if there is one.
 */
export function nextStep(article, { url, resumes, playedSeconds }) {
  const media = loaded(url);
  if (media && !media.paused) return "Pause";
  const seconds = resumes ? knownPosition(article.id) ?? playedSeconds : media && !media.ended && media.currentTime;
  return seconds > 0 ? "Resume" : "Play";
}

function loaded(url) {
  return current?.url === url && !current.media.error ? current.media : null;
}

export function playOrPause(article, recording) {
  const media = loaded(recording.url);
  if (media && !media.paused) media.pause();
  else if (media && !recording.resumes) media.play();
  else start(article, recording); // afresh, as another device may have played on meanwhile
}

function start(article, { url, kind, artwork, resumes, playedSeconds }) {
  stop();
  const ended = new AbortController();
  const media = h(kind, { src: url, controls: kind === "video", autoplay: true, playsinline: true, "aria-label": article.title });
  media.defaultPlaybackRate = media.playbackRate = preferences.speed;
  /** Undefined until the position to resume at is known, so that it is not overwritten by 0. */
  let saved;

  function save() {
    const seconds = media.ended ? 0 : Math.floor(media.currentTime);
    if (saved === undefined || seconds === saved || !media.readyState) return;
    queuePosition(article.id, seconds, saved);
    saved = seconds;
    sendMarks();
  }

  /** It starts where the page thinks it should, and moves if the server knows better. */
  async function resume() {
    const guess = knownPosition(article.id) ?? playedSeconds ?? 0;
    media.currentTime = guess;
    if (unsentPosition(article.id)) await sendMarks(); // which drops it if another device has played on
    const known = await serverPositions([article.id], ended.signal).catch(() => null);
    if (ended.signal.aborted) return;
    saved = unsentPosition(article.id)?.value ?? known?.get(article.id) ?? guess;
    if (saved !== guess) media.currentTime = saved;
  }

  function end() {
    save();
    saved = undefined;
    clearInterval(timer);
    ended.abort();
    media.pause();
  }

  const timer = setInterval(save, 1000 * SAVE_EVERY_SECONDS);
  media.addEventListener("pause", save);
  media.addEventListener("seeked", () => media.paused && save());
  for (const name of ["play", "pause", "seeked", "error"]) media.addEventListener(name, () => announce("player"));
  beforePageGoes(save, ended.signal);
  if (resumes) resume();
  current = { url, media, end };
  fill(dock, playerControls(media, { article, artwork: artwork(), onclose: close }, ended.signal));
  showDock(true);
}

function stop() {
  current?.end();
  current = null;
  showDock(false);
  dock.replaceChildren();
}

function showDock(isShown) {
  dock.hidden = !isShown;
  document.documentElement.classList.toggle("has-player", isShown);
}

function close() {
  stop();
  announce("player");
  document.querySelector("main").focus(); // the button that had the focus has gone
}
