import { explained, request } from "../../api/client.js";
import { library } from "../../state/library.js";
import { ADDRESS, field, form } from "../../ui/forms.js";
import { notify } from "../../ui/notices.js";
import { card, entries, noWorker, watched } from "../../ui/panels.js";
import { viewPicker } from "../views/picker.js";
import { feedPicker } from "./feed_picker.js";
import { showSecret } from "./secret.js";
import { webhookRow } from "./webhook_row.js";

const LIST = "{ webhooks { id url feedIds viewId enabled isTesting lastDeliveredAt problem { cause advice } } server { hasWorker } }";
const ADD = "mutation($url: String!, $feedIds: [ID!], $viewId: ID) { addWebhook(url: $url, feedIds: $feedIds, viewId: $viewId) { secret } }";
const TEST = "mutation($id: ID!) { testWebhook(id: $id) { lastDeliveredAt } }";

export function webhooks(signal) {
  const picker = feedPicker(signal);
  const view = viewPicker("Only this view", signal);
  const testing = new Map(); // by webhook, its last delivery before the test
  const { element, redraw } = watched({ look, isWaiting, draw }, signal);

  async function look(current) {
    return { ...(await request(LIST, {}, { signal: current })), viewNames: library.views.map(({ name }) => name) };
  }

  function draw(known) {
    known.webhooks.forEach(reportTest);
    return [
      isWaiting(known) && !known.server.hasWorker && noWorker("The test is sent"),
      entries(known.webhooks.map((webhook) => webhookRow(webhook, { test, redraw })), "No webhooks yet."),
    ];
  }

  async function test(id) {
    const { testWebhook } = await request(TEST, { id });
    testing.set(id, testWebhook.lastDeliveredAt);
    await redraw();
  }

  function reportTest({ id, isTesting, lastDeliveredAt, problem }) {
    if (isTesting || !testing.has(id)) return;
    const hasArrived = lastDeliveredAt !== testing.get(id);
    notify(hasArrived ? "The test was delivered." : `The test failed. ${problem ? explained(problem) : ""}`);
    testing.delete(id);
  }

  async function submit(values, filled) {
    const { addWebhook } = await request(ADD, { url: values.get("url").trim(), feedIds: picker.ids(), viewId: view.id() });
    filled.reset();
    view.clear();
    picker.clear();
    showSecret("Your webhook's secret", addWebhook.secret, "Check each delivery's signature with it, as Standard Webhooks describes.");
    redraw();
  }

  return [
    card("Webhooks", "New articles are posted to these addresses as signed JSON.", element),
    card("New webhook", null, form({ label: "Add webhook", submit }, field("url", "Address", ADDRESS), view.element, picker.element)),
  ];
}

function isWaiting({ webhooks }) {
  return webhooks.some(({ isTesting }) => isTesting);
}
