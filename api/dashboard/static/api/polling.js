// Waiting for the worker without spending the rate limit.

export function sleep(ms, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const stop = () => {
      clearTimeout(timer);
      reject(signal.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", stop);
      resolve();
    }, ms);
    signal?.addEventListener("abort", stop, { once: true });
  });
}

/** Calls `isDone` at growing intervals, and never in a hidden tab, until it is true or aborted. */
export async function poll(isDone, signal, { first = 1000, longest = 30_000 } = {}) {
  for (let wait = first; !signal.aborted; wait = Math.min(wait * 1.5, longest)) {
    try {
      await sleep(wait, signal);
      if (document.hidden) await shownAgain(signal);
      if (await isDone()) return;
    } catch (error) {
      // A refusal or an outage is tried again in the next round. Only a bug has no code.
      if (!error.code) throw error;
    }
  }
}

function shownAgain(signal) {
  return new Promise((resolve) => {
    document.addEventListener("visibilitychange", resolve, { once: true, signal });
  });
}

/** Gives a function that returns a new signal and aborts the one before, so the latest call wins. */
export function successive(parent) {
  let current;
  parent.addEventListener("abort", () => current?.abort());
  return () => {
    current?.abort();
    current = new AbortController();
    if (parent.aborted) current.abort();
    return current.signal;
  };
}
