// Shows the sign-in or the shell, whichever the cookie calls for.
import { onSignedOut, request } from "./api/client.js";
import { shell } from "./shell/shell.js";
import { forgetMarks } from "./state/marks.js";
import { applyTheme } from "./state/preferences.js";
import { SERVER, USER, session } from "./state/session.js";
import { fill, h } from "./ui/dom.js";
import { failure } from "./ui/panels.js";

const app = document.getElementById("app");
let running = null;

async function start() {
  try {
    const { me, server } = await request(`{ me { ${USER} } server { ${SERVER} } }`);
    session.server = server;
    enter(me);
  } catch (error) {
    if (error.code === "UNAUTHENTICATED") await askToSignIn();
    else showFailure(error);
  }
}

function enter(user) {
  // Nothing that one user loaded, or left unsent, may reach the next.
  if (session.user && session.user.id !== user.id) {
    forgetMarks();
    location.replace("/");
    return;
  }
  session.user = user;
  running = new AbortController();
  shell(app, running.signal);
}

async function askToSignIn() {
  try {
    const [{ signIn }, { server }] = await Promise.all([
      import("./screens/sign_in.js"),
      request(`{ server { ${SERVER} } }`),
    ]);
    session.server = server;
    signIn(app, enter);
  } catch (error) {
    showFailure(error);
  }
}

function showFailure(error) {
  fill(app, h("main.gate", failure(error, start)));
}

onSignedOut(() => {
  if (!running) return;
  running.abort();
  running = null;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  askToSignIn();
});

applyTheme();
start();
