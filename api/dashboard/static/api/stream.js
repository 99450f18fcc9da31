// A subscription, as server-sent events. EventSource can neither post nor name the page's user.
import { ApiError, userHeader } from "./client.js";

/** Calls `onData` for each event. Resolves when the server ends the stream, and rejects if it fails. */
export async function subscribe(query, onData, signal) {
  const headers = { "Content-Type": "application/json", Accept: "text/event-stream", ...userHeader() };
  const response = await fetch("graphql", { method: "POST", body: JSON.stringify({ query }), headers, signal });
  if (!response.ok) throw new ApiError(`The stream was refused with HTTP ${response.status}.`, { code: "UNAVAILABLE" });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const line of lines.filter((one) => one.startsWith("data: {"))) {
      const { data, errors } = JSON.parse(line.slice("data: ".length));
      if (errors) throw new ApiError(errors[0].message, errors[0].extensions);
      onData(data);
    }
  }
}
