import { request } from "../../api/client.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { field, form } from "../../ui/forms.js";
import { card, entries, entry, loaded } from "../../ui/panels.js";
import { dotted, when } from "../../ui/wording.js";
import { showSecret } from "./secret.js";

export function tokens(signal) {
  const { element, redraw } = loaded(async () => {
    const { me } = await request("{ me { tokens { id name createdAt lastUsedAt } } }", {}, { signal });
    return entries(me.tokens.map(row), "No tokens yet.");
  });

  function row({ id, name, createdAt, lastUsedAt }) {
    const onclick = () => confirmFirst({
      title: "Revoke this token?",
      text: ["Whatever uses ", h("strong", h("bdi", name)), " is signed out at once."],
      label: "Revoke",
      submit: () => request("mutation($id: ID!) { revokeToken(id: $id) }", { id }).then(redraw),
    });
    const details = dotted(h("span", "Made ", when(createdAt)), lastUsedAt ? h("span", "used ", when(lastUsedAt)) : "never used");
    return entry(name, details, h("button.button", { onclick, "aria-label": `Revoke ${name}` }, "Revoke"));
  }

  async function submit(values, filled) {
    const { createToken } = await request("mutation($name: String!) { createToken(name: $name) { secret } }", Object.fromEntries(values));
    filled.reset();
    showSecret("Your new token", createToken.secret, "Send it as Authorization: Bearer SECRET.");
    redraw();
  }

  return [
    card("Tokens and sign-ins", "Each of these can do all that you can.", element),
    card("New token", ["For a script or an app that uses ", h("a", { href: "/graphql" }, "the GraphQL API"), "."],
      form({ label: "Create token", submit }, field("name", "Name", { autocomplete: "off" })),
    ),
  ];
}
