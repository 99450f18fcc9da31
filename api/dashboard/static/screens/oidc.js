// The trip to the OIDC provider and back. The secret that this browser keeps meanwhile is what
// makes a returning code its own: a link from anyone else signs nobody in.
import { ApiError, request } from "../api/client.js";
import { link, route } from "../shell/router.js";
import { USER, ownName, session } from "../state/session.js";

const KEY = ownName("oidc");
const LOG_IN = `mutation($input: OidcReturn!) { loginWithOidc(input: $input) { user { ${USER} } } }`;
const LINK = "mutation($input: OidcReturn!) { linkOidc(input: $input) }";

/** Leaves for the provider: to sign in, or with `isLink` to connect it to the present account. */
export async function visitProvider({ isLink = false } = {}) {
  const { startOidc } = await request("mutation { startOidc { url secret } }", {}, { asAnyone: true });
  const trip = { secret: startOidc.secret, from: location.hash, linksTo: isLink && session.user.id };
  localStorage.setItem(KEY, JSON.stringify(trip));
  location.assign(startOidc.url);
}

export function isBackFromProvider() {
  return "oidc" in route().params;
}

/** Finishes the trip, back at the address where it began. Resolves to the user, if it was a sign-in. */
export async function finishTrip() {
  const { code, state = "", error } = route().params;
  const trip = JSON.parse(localStorage.getItem(KEY));
  localStorage.removeItem(KEY);
  history.replaceState(null, "", trip ? trip.from || link("read") : link("account"));
  if (!trip) throw new ApiError("That sign-in was not started in this browser, or is over. Try again.");
  if (!code) throw new ApiError(`${session.server.oidcName} did not sign you in${/^\w+$/.test(error ?? "") ? `: ${error}` : ""}.`);
  const input = { secret: trip.secret, state, code };
  if (!trip.linksTo) return (await request(LOG_IN, { input }, { asAnyone: true })).loginWithOidc.user;
  await request(LINK, { input }, { headers: { "Feedloom-User": trip.linksTo } });
  return null;
}
