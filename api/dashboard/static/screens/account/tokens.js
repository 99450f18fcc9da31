import { session } from "../../state/session.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { field, form } from "../../ui/forms.js";
import { asking, card, entries, entry, pill, watched } from "../../ui/panels.js";
import { dotted, when } from "../../ui/wording.js";
import { revokeToken, tokenMaker } from "./new_token.js";
import { showSecret } from "./secret.js";

// The first is the default. A token with all rights could fetch the archive, and so every feed's password.
const SCOPES = { WRITE: "Read, and change feeds and marks", READ: "Read only", ADMIN: "All that you can do" };
const LIVES = [["", "Never"], [7, "In 7 days"], [30, "In 30 days"], [90, "In 90 days"], [365, "In a year"]];

function choice(name, label, options) {
  const element = field(name, label, { tag: "select" });
  element.querySelector("select").append(...options.map(([value, text]) => h("option", { value }, text)));
  return element;
}

export function tokens(signal) {
  const makeToken = tokenMaker();
  const look = asking("{ me { tokens { id name isCurrent createdAt lastUsedAt scope expiresAt } } }");
  const { element, redraw } = watched({ look, draw: ({ me }) => entries(me.tokens.map(row), "No tokens yet.") }, signal);

  function row({ id, name, isCurrent, createdAt, lastUsedAt, scope, expiresAt }) {
    const onclick = () => confirmFirst({
      title: isCurrent ? "End this sign-in?" : "Revoke this token?",
      text: isCurrent ? "This browser is signed out at once." : ["Whatever uses ", h("strong", h("bdi", name)), " is signed out at once."],
      label: "Revoke",
      submit: () => revokeToken(id).then(redraw),
    });
    const details = dotted(
      SCOPES[scope],
      h("span", "made ", when(createdAt)),
      lastUsedAt ? h("span", "used ", when(lastUsedAt)) : "never used",
      expiresAt && h("span", "expires ", when(expiresAt)),
    );
    return entry([h("bdi", name), isCurrent && pill("good", "This browser")], details,
      h("button.button", { onclick, "aria-label": `Revoke ${name}`, "data-key": `revoke ${id}` }, "Revoke"),
    );
  }

  async function submit(values, filled) {
    const { name, scope, expiresAt: days } = Object.fromEntries(values);
    const expiresAt = days ? new Date(Date.now() + days * 86_400_000).toISOString() : null;
    const secret = await makeToken({ name, scope, expiresAt });
    filled.reset();
    showSecret("Your new token", secret, `In a reader app, it is the password for ${session.user.email}. A script sends it as Authorization: Bearer SECRET.`);
    redraw();
  }

  return [
    card("Tokens and sign-ins", "Whoever holds one of these can act as you, within its rights.", element),
    card("New token", ["For a reader app, or a script that uses ", h("a", { href: "graphql" }, "the GraphQL API"), "."],
      form({ label: "Create token", submit },
        field("name", "Name", { autocomplete: "off" }),
        choice("scope", "Rights", Object.entries(SCOPES)),
        choice("expiresAt", "Expires", LIVES),
      ),
    ),
  ];
}
