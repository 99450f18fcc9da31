import { h } from "./dom.js";

/** Each bar is `{ title, parts: [[tone, amount], ...] }`, stacked from the foot up. */
export function barChart(description, bars) {
  const tallest = Math.max(1, ...bars.map(({ parts }) => parts.reduce((sum, [, amount]) => sum + amount, 0)));
  const drawPart = ([tone, amount]) => {
    const part = h(`span.${tone}`);
    part.style.height = `${(100 * amount) / tallest}%`;
    return amount > 0 && part;
  };
  const drawn = bars.map(({ title, parts }) => h("span.bar", { title }, parts.map(drawPart)));
  return h("div.chart", { role: "img", "aria-label": description }, drawn);
}
