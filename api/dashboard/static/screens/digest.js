import { explained, request } from "../api/client.js";
import { setTitle } from "../shell/router.js";
import { session } from "../state/session.js";
import { h, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { action } from "../ui/notices.js";
import { asking, blank, noWorker, page, pill, spinner, trouble, watched } from "../ui/panels.js";
import { count, dotted, fullDate } from "../ui/wording.js";
import { viewPicker } from "./views/picker.js";

const SUMMARY = "status content problem { cause advice } articleCount isCutOff createdAt";
// The server keeps so few failures that the last good digest is always among these.
const LOOK = `{ summaries(first: 10) { ${SUMMARY} } server { hasWorker } }`;

export function digest(signal) {
  const problem = h("p.error", { role: "alert" });
  const view = viewPicker("Sum up", signal);
  const button = h("button.button.primary", { onclick: action(generate) }, icon("digest"), "New digest");
  const { element, redraw } = watched({ look: asking(LOOK), isWaiting: isPending, draw }, signal);

  function draw(known) {
    set(button, { "aria-disabled": isPending(known) });
    return shown(known);
  }

  async function generate() {
    if (button.ariaDisabled === "true") return;
    problem.textContent = "";
    try {
      await request("mutation($viewId: ID) { generateSummary(viewId: $viewId) { id } }", { viewId: view.id() });
      await redraw();
    } catch (error) {
      problem.textContent = error.message;
    }
  }

  set(element, { "aria-live": "polite" });
  setTitle("Digest");
  return { element: page("Digest", session.server.summariesEnabled && [view.element, button], problem, element) };
}

function isPending({ summaries }) {
  return summaries[0]?.status === "PENDING";
}

function shown({ summaries, server }) {
  const [latest] = summaries;
  if (!latest && !session.server.summariesEnabled) {
    return blank("digest", "Digests are off", `They need a language model. ${session.user.isAdmin ? "Name one with FEEDLOOM_LLM_KEY or FEEDLOOM_LLM_URL." : "The operator of this server can connect one."}`);
  }
  if (!latest) return blank("digest", "Your day in a few paragraphs", "A digest sums up what your feeds published in the last 24 hours.");
  const good = summaries.find(({ status }) => status === "READY");
  return [
    latest.status === "FAILED" && trouble("The digest could not be written", explained(latest.problem)),
    latest.status === "PENDING" && (server.hasWorker ? writing(good) : noWorker("Your digest is written")),
    good && written(good, good !== latest),
  ];
}

function writing(isAboveAnother) {
  return h(isAboveAnother ? "div.blank.short" : "div.blank",
    spinner(), h("h2", "Writing your digest"), h("p", "It can take a minute. You can go on reading meanwhile."),
  );
}

function written({ content, articleCount, isCutOff, createdAt }, isEarlier) {
  return h("article.card.digest",
    h("p.details", dotted(isEarlier && "Your last digest", fullDate(createdAt), `from ${count(articleCount, "article")}`, isCutOff && pill("warn", "Cut off"))),
    h("div.prose", content.split(/\n\s*\n/).map((text) => h("p", { dir: "auto" }, text))),
    h("p.hint", isCutOff && "The model reached its limit before it had finished. ", "Written by a language model, which can get things wrong."),
  );
}
