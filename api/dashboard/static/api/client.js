// The one way to the server. The browser sends the sign-in cookie by itself.
import { session } from "../state/session.js";
import { notify } from "../ui/notices.js";
import { connection, doubt, isPortal, watchOver } from "./connection.js";
import { sleep } from "./polling.js";

/** The words for a failure. Its advice names a setting, so only admins get that. */
export function explained({ cause, advice }) {
  return advice && session.user?.isAdmin ? `${cause} ${advice}` : cause;
}

export class ApiError extends Error {
  constructor(message, { cause = message, advice, ...extensions } = {}) {
    super(explained({ cause, advice }));
    Object.assign(this, extensions);
  }
}

// Marks and pulls go one at a time, so a connection that has died must not hold up all later ones.
const LONGEST_REQUEST_MS = 120_000;

let signedOut = () => {};
let answerOffline = () => {};
let limitedUntil = 0;

export function onSignedOut(listener) {
  signedOut = listener;
}

/** `answerer` takes the name of a kind of query and its variables, and resolves to its data if the device has that. */
export function answerOfflineBy(answerer) {
  answerOffline = answerer;
}

export function offlineError() {
  const message = connection.state === "portal" ? "Your sign-in has ended. Sign in again to do this." : "You are offline, and this needs the network.";
  return new ApiError(message, { code: "UNAVAILABLE", isOffline: true });
}

export function userHeader() {
  return session.user && { "Feedloom-User": session.user.id };
}

/**
 * A query `waits` out the rate limit. A mutation fails at once, as nobody expects it to act later.
 * The server refuses the request if the cookie is no longer this page's user's, unless `asAnyone`.
 * Offline, the device's copy answers a query whose kind `fromCopy` names: see offline/answers.js.
 */
export async function request(query, variables = {}, options = {}) {
  try {
    return await askServer(query, variables, options);
  } catch (error) {
    const data = error.isOffline && options.fromCopy && (await answerOffline(options.fromCopy, variables));
    options.signal?.throwIfAborted();
    if (!data) throw error;
    return { ...data, isFromCopy: true };
  }
}

async function askServer(query, variables, options) {
  const { signal, keepalive, asAnyone, waits = !query.startsWith("mutation") } = options;
  const headers = { "Content-Type": "application/json", ...(!asAnyone && userHeader()), ...options.headers };
  for (;;) {
    if (waits && limitedUntil > Date.now()) await sleep(limitedUntil - Date.now(), signal);
    const { data, errors } = await post({ query, variables }, { headers, signal, keepalive });
    signal?.throwIfAborted();
    if (!errors) return data;
    const error = new ApiError(errors[0].message, errors[0].extensions);
    if (error.code === "UNAUTHENTICATED") signedOut();
    if (error.code !== "RATE_LIMITED" || !waits) throw error;
    limitedUntil = Date.now() + error.retryAfter * 1000;
    notify("Too many requests. Feedloom will carry on within a minute.");
  }
}

async function post(body, options) {
  if (connection.state !== "online") throw offlineError();
  const [timeout, watch] = [AbortSignal.timeout(LONGEST_REQUEST_MS), watchOver()];
  const signal = AbortSignal.any([options.signal, timeout, watch.signal].filter(Boolean));
  let response;
  try {
    response = await fetch("graphql", { method: "POST", body: JSON.stringify(body), ...options, signal, redirect: "manual" });
    connection.version = response.headers.get("Feedloom-Dashboard") ?? connection.version;
    const reply = await response.json();
    if (reply.data || reply.errors) return reply;
  } catch {
    options.signal?.throwIfAborted();
  } finally {
    watch.end();
  }
  if (await doubt()) throw offlineError();
  if (response && isPortal(response)) throw new ApiError("Your sign-in has ended. Reload the page to sign in again.", { code: "UNAVAILABLE" });
  if (timeout.aborted) throw new ApiError("The server did not answer in two minutes.", { code: "UNAVAILABLE" });
  const message = response
    ? `The server answered HTTP ${response.status} instead of data. Try again shortly.`
    : "The server cannot be reached. Check your connection and try again.";
  throw new ApiError(message, { code: "UNAVAILABLE" });
}
