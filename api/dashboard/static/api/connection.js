// Whether the server can be reached. A network can hang as well as fail, so a request that is slow or has
// failed is followed by a probe. If that gets no answer either, no request waits until a later probe does.

const [LEAST_PATIENCE_MS, LONGEST_PROBE_MS, BETWEEN_PROBES_MS] = [2500, 20_000, 4000];

/** A "change" event follows each change of `state`. */
export const connection = Object.assign(new EventTarget(), {
  /** "online", "offline", or "portal" when a proxy in front of the server wants a new sign-in. */
  state: "online",
  /** Only a device that can do without the server gives up on it. */
  mayGoOffline: false,
  /** The version of the dashboard that the server last named. */
  version: null,
});

/** The controllers of the requests that are under way. */
const underWay = new Set();
let patience = LEAST_PATIENCE_MS;
let probing = null;
let timer;

export function isPortal({ type, status, headers }) {
  return type === "opaqueredirect" || ([401, 403].includes(status) && !headers.get("Content-Type")?.includes("json"));
}

/** For one request, gives a `signal` that aborts when the server is given up. Call `end` once it is over. */
export function watchOver() {
  const controller = new AbortController();
  const whenSlow = setInterval(doubt, patience);
  underWay.add(controller);
  return {
    signal: controller.signal,
    end() {
      clearInterval(whenSlow);
      underWay.delete(controller);
    },
  };
}

/** Resolves to whether the server is out of reach. */
export async function doubt() {
  if (connection.mayGoOffline && connection.state === "online") await check(patience);
  return connection.state !== "online";
}

/** For a page that the service worker has shown, as the server did not answer. */
export function assumeOffline() {
  enter("offline");
  checkAgain();
}

function check(longest) {
  probing ??= probe(longest).then((state) => {
    probing = null;
    enter(state);
  });
  return probing;
}

function checkAgain() {
  if (connection.state !== "online" && !document.hidden) check(LONGEST_PROBE_MS);
}

async function probe(longest) {
  const started = performance.now();
  try {
    const body = JSON.stringify({ query: "{ __typename }" });
    const response = await fetch("graphql", { method: "POST", body, headers: { "Content-Type": "application/json" }, redirect: "manual", signal: AbortSignal.timeout(longest) });
    if (isPortal(response)) return "portal";
    const { data, errors } = await response.json();
    // A network that is only slow must not count as lost again and again.
    patience = Math.max(LEAST_PATIENCE_MS, 2 * (performance.now() - started));
    return data || errors ? "online" : "offline";
  } catch {
    return "offline";
  }
}

function enter(state) {
  clearTimeout(timer);
  if (state !== "online") {
    timer = setTimeout(checkAgain, BETWEEN_PROBES_MS);
    for (const controller of underWay) controller.abort();
  }
  if (state === connection.state) return;
  connection.state = state;
  connection.dispatchEvent(new Event("change"));
}

addEventListener("offline", doubt);
addEventListener("online", checkAgain);
document.addEventListener("visibilitychange", checkAgain);
