// Hears of changes as they happen. A browser allows only six connections to a server, so one visible
// tab holds the stream and passes on what it hears. Where there is none, sync.js polls.
import { sleep, successive } from "../api/polling.js";
import { subscribe } from "../api/stream.js";
import { ownName } from "./session.js";

const [SHORTEST_WAIT_MS, LONGEST_WAIT_MS] = [2000, 300_000];

/** `onChange` gets the server's cursor, or nothing if the stream has ended. */
export function listen(onChange, signal) {
  const tabs = new BroadcastChannel(ownName("stream"));
  const nextSignal = successive(signal);
  /** When this tab took the stream, if it has it. The latest claim wins. */
  let claim = null;

  async function take() {
    if (claim || document.hidden) return;
    claim = Date.now() + Math.random();
    tabs.postMessage({ claim });
    const held = nextSignal();
    for (let wait = SHORTEST_WAIT_MS; !held.aborted; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
      const onData = ({ changed: { cursor } }) => {
        wait = SHORTEST_WAIT_MS;
        tabs.postMessage({ cursor });
        onChange(cursor);
      };
      await subscribe("subscription { changed(first: 1000) { cursor } }", onData, held).catch(({ code }) => code === "UNAUTHENTICATED" && onChange());
      await sleep(wait, held).catch(() => {});
    }
  }

  function release({ isFree }) {
    if (!claim) return;
    claim = null;
    nextSignal();
    if (isFree) tabs.postMessage({ isFree });
  }

  tabs.onmessage = ({ data }) => {
    if (data.isFree) take();
    else if (data.claim > claim) release({ isFree: false });
    else if (data.cursor && !document.hidden) onChange(data.cursor);
  };
  document.addEventListener("visibilitychange", () => (document.hidden ? release({ isFree: true }) : take()), { signal });
  addEventListener("pagehide", () => release({ isFree: true }), { signal });
  for (const name of ["focus", "pageshow"]) addEventListener(name, take, { signal });
  signal.addEventListener("abort", () => tabs.close());
  take();
}
