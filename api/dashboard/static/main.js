// Shows the sign-in or the shell, whichever the cookie calls for.
import { onSignedOut, request } from "./api/client.js";
import { connection } from "./api/connection.js";
import { fetched } from "./api/modules.js";
import { wipeCopy, wipeCopyOf } from "./offline/copy.js";
import { keepOffline, recalledUser, startOffline } from "./offline/keeping.js";
import { dropCachedPicturesExceptOf, finishSigningOut, forgetOthers, signIns } from "./offline/leaving.js";
import { takeUpgrades } from "./offline/upgrades.js";
import { shell } from "./shell/shell.js";
import { library } from "./state/library.js";
import { applyLook } from "./state/preferences.js";
import { SERVER, USER, session } from "./state/session.js";
import { fill, h } from "./ui/dom.js";
import { ignoreDoubleTaps } from "./ui/double_taps.js";
import { clearNotice } from "./ui/notices.js";
import { failure, spinner } from "./ui/panels.js";

const app = document.getElementById("app");
let running = null;

async function start() {
  try {
    await finishSigningOut();
    const { me, server } = await request(`{ me { ${USER} } server { ${SERVER} } }`, {}, { asAnyone: true });
    session.server = server;
    if (isSomeoneElse(me.id)) await askToSignIn(me);
    else await enter(me);
  } catch (error) {
    if (error.code === "UNAUTHENTICATED") {
      dropCachedPicturesExceptOf(null);
      return wipeCopy().then(() => askToSignIn());
    }
    const user = error.isOffline && (await recalledUser());
    if (user) await enter(user);
    else showFailure(error);
  }
}

function isSomeoneElse(id) {
  return session.user !== null && session.user.id !== id;
}

async function enter(user) {
  await forgetOthers(user);
  signIns.postMessage(user.id);
  // Nothing that one user loaded may reach the next.
  if (isSomeoneElse(user.id)) {
    location.replace("./");
    return;
  }
  session.user = user;
  running = new AbortController();
  shell(app, running.signal);
  keepOffline(running.signal);
}

/** Takes the user's screens away, and finds out who is signed in now. */
function leave() {
  if (!running) return;
  running.abort();
  running = null;
  library.unread = 0; // which the tab's title shows
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  clearNotice();
  fill(app, h("main.gate", spinner()));
  start();
}

/** `newcomer` is whoever has signed in from another tab. */
async function askToSignIn(newcomer) {
  try {
    const [{ signIn }, { server }] = await Promise.all([
      fetched(import("./screens/sign_in.js")),
      request(`{ server { ${SERVER} } }`, {}, { asAnyone: true }),
    ]);
    session.server = server;
    signIn(app, enter, newcomer);
  } catch (error) {
    showFailure(error);
  }
}

function showFailure(error) {
  fill(app, h("main.gate", failure(error, start)));
}

function retry() {
  if (connection.state === "online") app.querySelector(".gate [data-outage]")?.click();
}

onSignedOut(() => {
  if (running) wipeCopyOf(session.user);
  leave();
});
connection.addEventListener("change", retry);
signIns.onmessage = ({ data: id }) => isSomeoneElse(id) && leave();

// A phone's share sheet puts what is shared in the query, as manifest.json asks it to.
if (/[?&](url|text)=/.test(location.search)) history.replaceState(null, "", `${location.pathname}#/save${location.search}`);
ignoreDoubleTaps();
applyLook();
takeUpgrades();
startOffline().then(start);
