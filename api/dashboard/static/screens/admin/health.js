import { barChart } from "../../ui/charts.js";
import { h } from "../../ui/dom.js";
import { asking, card, pill, watched } from "../../ui/panels.js";
import { duration } from "../../ui/wording.js";

const FIGURES = {
  workers: "Workers",
  sources: "Sources",
  queued: "Queued",
  fetching: "Fetching",
  lagSeconds: "Longest wait",
  stuck: "Stuck",
  stale: "Stale",
  failing: "Failing",
  broken: "Broken",
  fetchesLastHour: "Fetches, last hour",
};
const STATS = `{ fetcherStats { healthy problems ${Object.keys(FIGURES).join(" ")} lastDay { start fetches failures } } }`;
const hour = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export function health(signal) {
  return watched({ look: asking(STATS), draw }, signal).element;
}

function draw({ fetcherStats: stats }) {
  const figure = (name) => (name === "lagSeconds" ? (stats[name] < 1 ? "None" : duration(stats[name])) : stats[name].toLocaleString());
  return [
    card(["Worker", stats.healthy ? pill("good", "Healthy") : pill("bad", "Needs attention")], null,
      stats.problems.map((problem) => h("p.trouble", withCode(problem))),
      h("dl.figures", Object.entries(FIGURES).map(([name, label]) => h("div", h("dt", label), h("dd", figure(name))))),
    ),
    lastDay(stats.lastDay),
  ];
}

/** The server puts commands in backticks. */
function withCode(text) {
  return text.split("`").map((part, n) => (n % 2 ? h("code", part) : part));
}

function lastDay(hours) {
  const total = (name) => hours.reduce((sum, one) => sum + one[name], 0).toLocaleString();
  const time = ({ start }) => hour.format(new Date(start));
  const busiest = Math.max(...hours.map(({ fetches }) => fetches)).toLocaleString();
  const summary = `${total("fetches")} in all, of which ${total("failures")} failed. The busiest hour had ${busiest}.`;
  const bars = hours.map((one) => ({
    title: `${time(one)}: ${one.fetches} in all, ${one.failures} failed`,
    parts: [["fetched", one.fetches - one.failures], ["bad", one.failures]],
  }));
  return card("Fetches in the last day", summary,
    h("div.hours",
      barChart(`Fetches by hour: ${summary}`, bars),
      h("div.axis", { "aria-hidden": true }, hours.filter((_, n) => n % 6 === 0).map((one) => h("span", time(one)))),
    ),
    h("p.legend", { "aria-hidden": true }, h("span.fetched"), "Worked", h("span.bad"), "Failed"),
  );
}
