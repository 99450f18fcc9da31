import { request } from "../api/client.js";
import { setTitle } from "../shell/router.js";
import { USER, session } from "../state/session.js";
import { fill, h } from "../ui/dom.js";
import { field, form } from "../ui/forms.js";
import { brand } from "../ui/icons.js";

const MODES = {
  login: { title: "Sign in", offer: "New here?", other: "register", password: { autocomplete: "current-password" } },
  register: {
    title: "Create an account",
    offer: "Have an account?",
    other: "login",
    password: { autocomplete: "new-password", hint: "At least 8 characters." },
  },
};

export function signIn(app, enter, newcomer, mode = "login", email = session.user?.email) {
  const { title, offer, other, password } = MODES[mode];

  async function submit(values) {
    const mutation = `mutation($email: String!, $password: String!) {
      signedIn: ${mode}(email: $email, password: $password) { user { ${USER} } } }`;
    try {
      enter((await request(mutation, Object.fromEntries(values), { asAnyone: true })).signedIn.user);
    } catch (error) {
      if (error.code === "UNAUTHENTICATED") error.field = "password";
      throw error;
    }
  }

  const credentials = form({ label: title, submit },
    field("email", "E-mail", { type: "email", autocomplete: "username", value: email }),
    field("password", "Password", { type: "password", ...password }),
  );
  const onclick = () => signIn(app, enter, newcomer, other, credentials.elements.email.value);
  setTitle(title);
  fill(app, h("main.gate",
    brand(),
    h("div.card",
      h("h1", title),
      h("p.about", greeting(newcomer)),
      credentials,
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
  const onward = h("a", { href: "/" }, "continue as ", h("bdi", newcomer.email));
  return ["Another tab has signed in as someone else. Sign in to carry on where you were, or ", onward, "."];
}
