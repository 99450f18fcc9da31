import { request } from "../api/client.js";
import { setTitle } from "../shell/router.js";
import { USER, session } from "../state/session.js";
import { fill, h } from "../ui/dom.js";
import { badInput, confirmed, field, form, newPassword, showError } from "../ui/forms.js";
import { brand } from "../ui/icons.js";
import { spinner } from "../ui/panels.js";
import { finishTrip, isBackFromProvider, visitProvider } from "./oidc.js";

const SIGNED_IN = `(email: $email, password: $password) { user { ${USER} } }`;
const LOG_IN = `mutation($email: String!, $password: String!) { signedIn: login${SIGNED_IN} }`;
const REGISTER = `mutation($email: String!, $password: String!) { signedIn: register${SIGNED_IN} }`;
const MODES = {
  login: { title: "Sign in", offer: "New here?", other: "register" },
  register: { title: "Create an account", offer: "Have an account?", other: "login" },
};

export async function signIn(app, enter, newcomer) {
  if (!isBackFromProvider()) return askWho(app, enter, newcomer);
  fill(app, h("main.gate", spinner()));
  try {
    enter(await finishTrip());
  } catch (error) {
    askWho(app, enter, newcomer);
    showError(app.querySelector("form"), error);
  }
}

function askWho(app, enter, newcomer, mode = "login", email = session.user?.email) {
  const { oidcName } = session.server;
  const { title, offer, other } = MODES[mode];
  const isNew = mode === "register";

  async function submit(values) {
    if (!values.get("password")) throw badInput("password", "is missing.");
    const variables = { email: values.get("email"), password: isNew ? confirmed(values, "password") : values.get("password") };
    try {
      enter((await request(isNew ? REGISTER : LOG_IN, variables, { asAnyone: true })).signedIn.user);
    } catch (error) {
      if (error.code === "UNAUTHENTICATED") error.field = "password";
      throw error;
    }
  }

  const credentials = form({ label: title, submit },
    field("email", "E-mail", { type: "email", autocomplete: "username", value: email }),
    isNew ? newPassword("password", "Password") : field("password", "Password", { type: "password", autocomplete: "current-password" }),
  );
  const onclick = () => askWho(app, enter, newcomer, other, credentials.elements.email.value);
  setTitle(title);
  fill(app, h("main.gate",
    brand(),
    h("div.card",
      h("h1", title),
      h("p.about", greeting(newcomer)),
      oidcName && [form({ label: `Continue with ${oidcName}`, submit: () => visitProvider() }), h("p.hint", "Or use a password:")],
      credentials,
      !isNew && h("details.hint",
        h("summary", "Forgot your password?"),
        h("p", "An admin of this server can set a new one, under Admin, Users. If you are the only admin, run ", h("code", "feedloom user password EMAIL"), " on the server."),
      ),
    ),
    session.server.allowRegistration
      ? h("p.hint", offer, " ", h("button.link", { onclick }, MODES[other].title))
      : h("p.hint", "For an account, ask the admin of this server."),
  ));
  credentials.elements[email ? "password" : "email"].focus();
}

function greeting(newcomer) {
  if (!session.user) return "All your feeds, woven into one quiet place.";
  if (!newcomer) return "Your sign-in has ended. Sign in to carry on where you were.";
  const onward = h("a", { href: "./" }, "continue as ", h("bdi", newcomer.email));
  return ["Another tab has signed in as someone else. Sign in to carry on where you were, or ", onward, "."];
}
