// One webhook: its state, and what can be done to it.
import { explained, request } from "../../api/client.js";
import { viewWithId } from "../../state/library.js";
import { refuseConflicts, withListEdits } from "../../ui/conflicts.js";
import { cancelButton, confirmFirst, openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { ADDRESS, changed, checkbox, field, form } from "../../ui/forms.js";
import { action } from "../../ui/notices.js";
import { entry, pill } from "../../ui/panels.js";
import { count, dotted, when } from "../../ui/wording.js";
import { viewPicker } from "../views/picker.js";
import { feedPicker } from "./feed_picker.js";
import { inWords, triggerPicker } from "./triggers.js";

const CURRENT = "{ webhooks { id name url viewId feedIds triggers } }";
const UPDATE = "mutation($id: ID!, $input: UpdateWebhookInput!) { updateWebhook(id: $id, input: $input) { id } }";

export const removeWebhook = (id) => request("mutation($id: ID!) { removeWebhook(id: $id) }", { id });

export function webhookRow(webhook, { test, redraw }) {
  const { id, name, url, feedIds, enabled, isTesting, lastDeliveredAt, problem } = webhook;
  const button = (key, label, onclick) =>
    h("button.button", { onclick, "aria-label": `${label} ${name ?? url}`, "data-key": `${key} ${id}` }, label);
  const toggle = () => request(UPDATE, { id, input: { enabled: !enabled } }).then(redraw);
  const hasNoFeed = feedIds?.length === 0;
  const view = viewWithId(webhook.viewId);
  const title = [
    h("bdi", name ?? url),
    !enabled && pill(problem ? "bad" : "warn", "Off"),
    hasNoFeed && pill("warn", "No feeds"),
    enabled && !hasNoFeed && problem && pill("bad", "Failing"),
    isTesting && pill("waiting", "Testing"),
  ];
  const details = dotted(
    name && url,
    !hasNoFeed && (feedIds ? count(feedIds.length, "feed") : "All feeds"),
    view && h("span", "only ", h("bdi", view.name)),
    inWords(webhook.triggers),
    lastDeliveredAt ? h("span", "delivered ", when(lastDeliveredAt)) : "nothing delivered yet",
    problem && explained(problem),
  );
  return entry(title, details,
    button("test", "Test", action(() => test(id))),
    button("edit", "Edit", () => edit(webhook, redraw)),
    button("toggle", enabled ? "Turn off" : "Turn on", action(toggle)),
    button("remove", "Remove", () => remove(webhook, redraw)),
  );
}

function edit({ id, name, url, feedIds, viewId, triggers }, redraw) {
  openDialog("Edit webhook", ({ close, signal }) => {
    // No tick usually means all feeds. A webhook that has lost its feeds gets them only if asked.
    const hasNoFeed = feedIds?.length === 0;
    const picker = feedPicker(signal, feedIds ?? [], hasNoFeed ? checkbox("Or all my feeds", { name: "all" }) : undefined);
    const view = viewPicker("Only this view", signal, viewId);
    const known = { name, url, viewId };

    async function submit(values) {
      const input = changed(known, { name: values.get("name").trim() || null, url: values.get("url").trim(), viewId: view.id() });
      const now = (await request(CURRENT, {}, { waits: false })).webhooks.find((webhook) => webhook.id === id);
      if (!now) throw new Error("This webhook has been removed.");
      refuseConflicts(known, now, input, { viewId: (other) => (other ? (viewWithId(other)?.name ?? "another view") : "All articles") });
      if (values.has("all")) input.feedIds = null;
      else if (picker.isChanged()) input.feedIds = editedFeedIds(now.feedIds, feedIds, picker.ids());
      const ticked = values.getAll("triggers");
      if (String(ticked) !== String(triggers)) input.triggers = withListEdits(now.triggers, triggers, ticked);
      await request(UPDATE, { id, input });
      await redraw();
      close();
    }

    const hint = url.includes("***") && "Leave *** as it is to keep what it hides.";
    return form({ label: "Save", submit, beside: cancelButton(close) },
      field("url", "Address", { ...ADDRESS, value: url, hint }),
      field("name", "Name", { value: name, autocomplete: "off" }),
      triggerPicker(triggers),
      view.element,
      picker.element,
    );
  });
}

/** Applies the user's ticks to the feeds as they are `now`. Null is all feeds, and only the user's own choice gives it. */
function editedFeedIds(now, shown, wanted) {
  const ids = withListEdits(now ?? shown ?? [], shown ?? [], wanted ?? []);
  if (!ids.length && wanted) throw new Error("The feeds that you left ticked were unticked elsewhere. Open the webhook again to choose.");
  return ids.length ? ids : null;
}

function remove({ id, name, url }, redraw) {
  confirmFirst({
    title: "Remove this webhook?",
    text: ["Nothing more is sent to ", h("strong", h("bdi", name ?? url)), "."],
    label: "Remove",
    submit: () => removeWebhook(id).then(redraw),
  });
}
