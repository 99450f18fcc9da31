import { addingSecretOnce, isSameText } from "../../api/adding.js";
import { explained, request } from "../../api/client.js";
import { library } from "../../state/library.js";
import { h } from "../../ui/dom.js";
import { ADDRESS, field, form } from "../../ui/forms.js";
import { notify } from "../../ui/notices.js";
import { card, entries, noWorker, watched } from "../../ui/panels.js";
import { viewPicker } from "../views/picker.js";
import { feedPicker } from "./feed_picker.js";
import { showSecret } from "./secret.js";
import { triggerPicker } from "./triggers.js";
import { removeWebhook, webhookRow } from "./webhook_row.js";

const LIST = "{ webhooks { id name url triggers feedIds viewId enabled isTesting lastDeliveredAt problem { cause advice } } server { hasWorker } }";
const ADD = `mutation($url: String!, $name: String, $triggers: [Trigger!], $feedIds: [ID!], $viewId: ID) {
  addWebhook(url: $url, name: $name, triggers: $triggers, feedIds: $feedIds, viewId: $viewId) { secret webhook { id getsJson } } }`;
const EXAMPLES = "A Slack or Discord webhook, https://example.com/hook for signed JSON, or such as ntfys://ntfy.sh/TOPIC, tgram://BOT_TOKEN/CHAT_ID, "
  + "mailtos://NAME:PASSWORD@fastmail.com and readecks://TOKEN@HOST.";
const TEST = "mutation($id: ID!) { testWebhook(id: $id) { lastDeliveredAt } }";

export function webhooks(signal) {
  const picker = feedPicker(signal);
  const view = viewPicker("Only this view", signal);
  const add = addingSecretOnce({
    add: (input) => request(ADD, input),
    list: async () => (await request("{ webhooks { id name url } }", {}, { waits: false })).webhooks,
    isFrom,
    remove: ({ id }) => removeWebhook(id),
  });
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
    const typed = { url: values.get("url").trim(), name: values.get("name"), triggers: values.getAll("triggers") };
    const { addWebhook } = await add({ ...typed, feedIds: picker.ids(), viewId: view.id() });
    filled.reset();
    view.clear();
    picker.clear();
    // Only the worker can tell whether a service takes its address.
    if (!addWebhook.webhook.getsJson) return test(addWebhook.webhook.id);
    showSecret("Your webhook's secret", addWebhook.secret, "Check each delivery's signature with it, as Standard Webhooks describes.");
    redraw();
  }

  return [
    card("Webhooks", "Send articles and digests on to a chat, your phone, your mailbox, a read-later service or a program.", element),
    card("New webhook", ["It can be any of ", h("a", { href: "https://appriseit.com/services/", target: "_blank" }, "Apprise's services"), "."],
      form({ label: "Add webhook", submit },
        field("url", "Address", { ...ADDRESS, hint: EXAMPLES }),
        field("name", "Name", { autocomplete: "off", hint: "Optional. The address's secrets are never shown again." }),
        triggerPicker(["ARRIVED"]),
        view.element,
        picker.element,
      ),
    ),
  ];
}

/** A stored address is masked and respelt, so it goes by the name and by the host, if that is shown. */
function isFrom({ name, url }, typed) {
  const host = url.match(/^\w+:\/\/(?:[^/]*@)?([\w.-]*)/)[1];
  return isSameText(name, typed.name) && (host.includes("xn--") || typed.url.toLowerCase().includes(host));
}

function isWaiting({ webhooks }) {
  return webhooks.some(({ isTesting }) => isTesting);
}
