import { request } from "../../api/client.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { ADDRESS, field, form } from "../../ui/forms.js";
import { card, entries, entry, loaded, pill } from "../../ui/panels.js";
import { count, dotted, when } from "../../ui/wording.js";
import { feedPicker } from "./feed_picker.js";
import { showSecret } from "./secret.js";

const ADD = "mutation($url: String!, $feedIds: [ID!]) { addWebhook(url: $url, feedIds: $feedIds) { secret } }";

export function webhooks(signal) {
  const picker = feedPicker(signal);
  const { element, redraw } = loaded(async () => {
    const { webhooks } = await request("{ webhooks { id url feedIds lastDeliveredAt lastError } }", {}, { signal });
    return entries(webhooks.map(row), "No webhooks yet.");
  });

  function row({ id, url, feedIds, lastDeliveredAt, lastError }) {
    const onclick = () => confirmFirst({
      title: "Remove this webhook?",
      text: ["Nothing more is sent to ", h("strong", url), "."],
      label: "Remove",
      submit: () => request("mutation($id: ID!) { removeWebhook(id: $id) }", { id }).then(redraw),
    });
    const details = dotted(
      feedIds ? count(feedIds.length, "feed") : "All feeds",
      lastDeliveredAt ? h("span", "delivered ", when(lastDeliveredAt)) : "nothing delivered yet",
      lastError,
    );
    const remove = h("button.button", { onclick, "aria-label": `Remove ${url}` }, "Remove");
    return entry([h("span", url), lastError && pill("bad", "Failing")], details, remove);
  }

  async function submit(values, filled) {
    const feedIds = values.getAll("feedIds");
    const { addWebhook } = await request(ADD, { url: values.get("url").trim(), feedIds: feedIds.length ? feedIds : null });
    filled.reset();
    picker.clear();
    picker.redraw();
    showSecret("Your webhook's secret", addWebhook.secret, "Check each delivery's signature with it, as Standard Webhooks describes.");
    redraw();
  }

  return [
    card("Webhooks", "New articles are posted to these addresses as signed JSON.", element),
    card("New webhook", null, form({ label: "Add webhook", submit }, field("url", "Address", ADDRESS), picker.element)),
  ];
}
