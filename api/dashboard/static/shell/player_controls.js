// The player's buttons, on the page and on the lock screen.
import { prefer, preferences } from "../state/preferences.js";
import { NEW_TAB, fill, h, set } from "../ui/dom.js";
import { icon, iconButton } from "../ui/icons.js";
import { link } from "./router.js";

const SPEEDS = [0.75, 1, 1.25, 1.5, 1.75, 2];
const [BACK_SECONDS, FORWARD_SECONDS] = [15, 30];

/** The lock screen's controls last until the `signal`. */
export function playerControls(media, { article, artwork, onclose }, signal) {
  const feedTitle = article.feed?.title ?? article.feedTitle ?? "";
  const length = () => (Number.isFinite(media.duration) ? media.duration : 0); // a live stream has none
  const play = () => media.play().catch(() => {}); // a pause interrupts it, and `showFailure` tells of the rest

  function seek(seconds) {
    media.currentTime = Math.max(0, Math.min(seconds, length() || seconds));
    drawTime();
  }

  function skipButton(iconName, label, seconds) {
    const button = iconButton(iconName, `${label} ${Math.abs(seconds)} seconds`, { onclick: () => seek(media.currentTime + seconds), "data-repeats": true });
    button.append(h("span.seconds", Math.abs(seconds)));
    return button;
  }

  function onSpeed({ target }) {
    media.playbackRate = Number(target.value);
    prefer({ speed: media.playbackRate });
  }

  const toggle = h("button.tool.play", { type: "button", onclick: () => (media.paused ? play() : media.pause()) });
  const slider = h("input", { type: "range", "aria-label": "Position", min: 0, max: 0, step: 1, oninput: () => seek(slider.valueAsNumber) });
  const [elapsed, left] = [h("span.count"), h("span.count")];
  const unfold = iconButton("up", "All controls", { class: "tool unfold", "aria-expanded": false, onclick: () => showAll(!element.matches(".unfolded")) });
  const transport = h("div.transport", skipButton("skipBack", "Back", -BACK_SECONDS), toggle, skipButton("skipForward", "Forward", FORWARD_SECONDS));
  const progress = h("div.progress", elapsed, slider, left);

  /** A phone shows only a few of the controls at first. */
  function showAll(isShown) {
    element.classList.toggle("unfolded", isShown);
    set(unfold, { "aria-expanded": isShown });
  }

  function drawState() {
    const label = media.paused ? "Play" : "Pause";
    set(toggle, { "aria-label": label, title: label });
    fill(toggle, icon(label === "Play" ? "resume" : "pause"));
  }

  function drawTime() {
    const [now, all] = [Math.floor(media.currentTime), Math.floor(length())];
    set(slider, { max: all, disabled: !all, "aria-valuetext": `${clockTime(now)} of ${clockTime(all)}` });
    slider.value = now;
    progress.style.setProperty("--played", `${all && (100 * now) / all}%`);
    elapsed.textContent = clockTime(now);
    left.textContent = all ? `−${clockTime(Math.max(0, all - now))}` : "";
  }

  function showFailure() {
    const tryIt = h("a", { href: media.src, ...NEW_TAB }, "Open it by itself.");
    transport.replaceWith(h("p.error", { role: "alert" }, "The file is missing, or this browser cannot play it. ", tryIt));
    for (const part of [media, progress, unfold]) part.remove();
    element.className = "controls failed";
  }

  set(media, { onplay: drawState, onpause: drawState, ontimeupdate: drawTime, ondurationchange: drawTime, onerror: showFailure });
  drawState();
  drawTime();
  showOnLockScreen({ title: article.title, artist: feedTitle }, artwork, {
    play,
    pause: () => media.pause(),
    stop: onclose,
    seekbackward: ({ seekOffset }) => seek(media.currentTime - (seekOffset || BACK_SECONDS)),
    seekforward: ({ seekOffset }) => seek(media.currentTime + (seekOffset || FORWARD_SECONDS)),
    seekto: ({ seekTime }) => seek(seekTime),
  }, signal);
  const element = h("div.controls",
    h("span.artwork", icon("audio"), artwork),
    h("a.playing", { href: link("read", { show: "all", article: article.id }), onclick: () => showAll(false) },
      h("bdi.label", article.title),
      h("bdi.label.details", feedTitle),
    ),
    media,
    transport,
    progress,
    h("select", { "aria-label": "Speed", onchange: onSpeed }, SPEEDS.map((speed) => h("option", { value: speed, selected: speed === preferences.speed }, `${speed}×`))),
    iconButton("close", "Close the player", { class: "tool closer", onclick: onclose }),
    unfold,
  );
  return element;
}

/** The browser takes the position and the state from the media element by itself. */
function showOnLockScreen(metadata, artwork, handlers, signal) {
  const session = navigator.mediaSession;
  if (!session) return;
  session.metadata = new MediaMetadata(metadata);
  // The picture is an empty one until the server has fetched it.
  const showArtwork = () => artwork.matches(".coming") || Object.assign(session.metadata, { artwork: [{ src: artwork.src }] });
  artwork?.addEventListener("load", showArtwork, { signal });
  for (const [name, handler] of Object.entries(handlers)) session.setActionHandler(name, handler);
  signal.addEventListener("abort", () => {
    session.metadata = null;
    for (const name of Object.keys(handlers)) session.setActionHandler(name, null);
  });
}

/** Such as 4:05 or 1:02:03. */
function clockTime(seconds) {
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return parts.slice(parts[0] ? 0 : 1).map((part, n) => String(part).padStart(n ? 2 : 1, "0")).join(":");
}
