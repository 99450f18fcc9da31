import { request } from "../api/client.js";
import { poll, successive } from "../api/polling.js";
import { setTitle } from "../shell/router.js";
import { session } from "../state/session.js";
import { h, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { action } from "../ui/notices.js";
import { blank, loaded, page, spinner } from "../ui/panels.js";
import { count, dotted, fullDate } from "../ui/wording.js";

const SUMMARY = "status content error articleCount createdAt";

export function digest(signal) {
  const nextSignal = successive(signal);
  const refusal = h("p.error", { role: "alert" });
  const button = h("button.button.primary", { onclick: action(generate) }, icon("digest"), "New digest");
  let summary;

  async function look() {
    ({ latestSummary: summary } = await request(`{ latestSummary { ${SUMMARY} } }`, {}, { signal }));
    return summary?.status !== "PENDING";
  }

  const { element, redraw } = loaded(async () => {
    if (summary === undefined) await look();
    const isPending = summary?.status === "PENDING";
    set(button, { "aria-disabled": isPending });
    if (isPending) poll(async () => (await look()) && redraw().then(() => true), nextSignal(), { longest: 10_000 });
    return shown(summary);
  });

  async function generate() {
    if (summary?.status === "PENDING") return;
    refusal.textContent = "";
    try {
      ({ generateSummary: summary } = await request(`mutation { generateSummary { ${SUMMARY} } }`));
      await redraw();
    } catch (error) {
      refusal.textContent = error.message;
    }
  }

  set(element, { "aria-live": "polite" });
  setTitle("Digest");
  return { element: page("Digest", session.server.summariesEnabled && button, refusal, element) };
}

function shown(summary) {
  if (!summary && !session.server.summariesEnabled) {
    return blank("digest", "Digests are off", "They need a language model. The operator can name one with FEEDLOOM_LLM_KEY or FEEDLOOM_LLM_URL.");
  }
  if (!summary) return blank("digest", "Your day in a few paragraphs", "A digest sums up what your feeds published in the last 24 hours.");
  if (summary.status === "FAILED") return blank("warning", "The digest could not be written", summary.error);
  if (summary.status === "PENDING") {
    return h("div.blank", spinner(), h("h2", "Writing your digest"), h("p", "It can take a minute. You can go on reading meanwhile."));
  }
  return h("article.card.digest",
    h("p.details", dotted(fullDate(summary.createdAt), `from ${count(summary.articleCount, "article")}`)),
    h("div.prose", summary.content.split(/\n\s*\n/).map((text) => h("p", { dir: "auto" }, text))),
    h("p.hint", "Written by a language model, which can get things wrong."),
  );
}
