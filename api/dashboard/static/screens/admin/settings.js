import { request } from "../../api/client.js";
import { h } from "../../ui/dom.js";
import { checkbox, field, form, wholeNumber } from "../../ui/forms.js";
import { notify } from "../../ui/notices.js";
import { card, loaded } from "../../ui/panels.js";
import { when } from "../../ui/wording.js";

const NUMBERS = [
  ["fetchIntervalMinutes", "Minutes between fetches", "For feeds that set none: 5 to 1,440."],
  ["brokenRetryHours", "Hours between probes", "Of a broken feed. 0 is never."],
  ["pruneDays", "Days to keep articles", "Up to 365; 0 keeps all. Starred ones stay."],
  ["keepPerFeed", "Articles always kept", "Each feed's newest, however old."],
];
const SETTINGS = `{ globalSettings { ${NUMBERS.map(([name]) => name).join(" ")} allowRegistration lastPruneAt } }`;

export function settings(signal) {
  return loaded(async () => {
    const { globalSettings: now } = await request(SETTINGS, {}, { signal });
    return card("Settings", ["They apply at once, to everyone.", now.lastPruneAt && [" Last pruned: ", when(now.lastPruneAt)]],
      form({ label: "Save settings", submit },
        h("div.pair", NUMBERS.map(([name, label, hint]) => field(name, label, { inputmode: "numeric", value: now[name], hint }))),
        checkbox("Anyone may create an account", { name: "allowRegistration", checked: now.allowRegistration }),
      ),
    );
  }).element;
}

async function submit(values) {
  const input = Object.fromEntries(NUMBERS.map(([name]) => [name, wholeNumber(values, name)]));
  input.allowRegistration = values.has("allowRegistration");
  await request("mutation($input: GlobalSettingsInput!) { updateGlobalSettings(input: $input) { pruneDays } }", { input });
  notify("Settings saved.");
}
