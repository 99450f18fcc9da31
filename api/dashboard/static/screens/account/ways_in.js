// The cards for the password and the OIDC provider, and the proof that changing them takes.
import { request } from "../../api/client.js";
import { session } from "../../state/session.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { confirmed, field, form, newPassword } from "../../ui/forms.js";
import { action, complain, notify } from "../../ui/notices.js";
import { card, loaded } from "../../ui/panels.js";
import { finishTrip, isBackFromProvider, visitProvider } from "../oidc.js";

export async function waysIn() {
  return (await request("{ me { waysIn { hasPassword oidcLabel } } }")).me.waysIn;
}

/** Asks for the password. Someone without one needs a recent sign-in instead. */
export function proof({ hasPassword }, name, label) {
  if (session.server.signedInByProxy) return null;
  if (hasPassword) return field(name, label, { type: "password", autocomplete: "current-password" });
  const again = h("button.link", { type: "button", onclick: action(() => visitProvider()) }, "Sign in again");
  return h("p.hint", "This works for 10 minutes after you sign in. ", session.server.oidcName && again);
}

export function waysInCards() {
  const back = isBackFromProvider() && finishTrip().then(welcome, complain);
  return loaded(async (redraw) => {
    await back;
    const ways = await waysIn();
    return [passwordCard(ways, redraw), session.server.oidcName && providerCard(ways, redraw)];
  }).element;
}

function welcome(user) {
  if (user) location.reload(); // the provider may have signed in somebody else
  else notify("Connected.");
}

function passwordCard(ways, redraw) {
  async function submit(values, element) {
    const variables = { current: values.get("current") ?? "", new: confirmed(values, "new") };
    await request("mutation($current: String!, $new: String!) { changePassword(current: $current, new: $new) }", variables);
    element.reset();
    notify(ways.hasPassword ? "Password changed." : "Password set.");
    if (!ways.hasPassword) redraw();
  }

  const about = ways.hasPassword ? "Changing it signs out your other browsers and apps. Tokens stay." : "You have none, and need none: apps take a token. Setting one signs out your other browsers.";
  return card("Password", about,
    form({ label: ways.hasPassword ? "Change password" : "Set password", submit },
      proof(ways, "current", "Current password"),
      h("div.pair", newPassword("new", "New password")),
    ),
  );
}

function providerCard({ hasPassword, oidcLabel }, redraw) {
  const { oidcName } = session.server;
  const button = (label, onclick) => h("div.buttons", h("button.button", { onclick }, label));
  if (!oidcLabel) return card(oidcName, "Connect it to sign in without your password.", button("Connect", action(() => visitProvider({ isLink: true }))));
  const disconnect = () => confirmFirst({
    title: `Disconnect ${oidcName}?`,
    text: "You will need your password to sign in. Your other browsers and apps are signed out. Tokens stay.",
    label: "Disconnect",
    submit: () => request("mutation { unlinkOidc }").then(redraw),
  });
  const about = ["Connected as ", h("bdi", oidcLabel), hasPassword ? "." : ". To disconnect it, set a password first."];
  return card(oidcName, about, hasPassword && button("Disconnect", disconnect));
}
