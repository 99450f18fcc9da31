import { request } from "../../api/client.js";
import { refuseConflicts } from "../../ui/conflicts.js";
import { h } from "../../ui/dom.js";
import { changed, checkbox, field, form, wholeNumber } from "../../ui/forms.js";
import { notify } from "../../ui/notices.js";
import { card, loaded } from "../../ui/panels.js";
import { when } from "../../ui/wording.js";

const NUMBERS = [
  ["fetchIntervalMinutes", "Minutes between fetches", "For feeds that set none: 5 to 1,440."],
  ["brokenRetryHours", "Hours between probes", "Of a broken feed. 0 is never."],
  ["pruneDays", "Days to keep articles", "From their arrival. Up to 365; 0 keeps all. Imported ones stay, as do those with a star, a tag or a note."],
  ["keepUnreadDays", "Days to spare unread articles", "From their arrival, for each user who has not read them. Up to 3,650; 0 spares none."],
  ["keepPerFeed", "Articles always kept", "Each feed's newest, however old."],
];
const SWITCHES = [
  ["adaptiveInterval", "Fetch busy feeds more often, and quiet ones less"],
  ["keepStarredPages", "Keep the full text and pictures of starred articles"],
  ["allowRegistration", "Anyone may create an account"],
];
const NAMES = [...NUMBERS, ...SWITCHES].map(([name]) => name);
const SETTINGS = `{ globalSettings { ${NAMES.join(" ")} lastPruneAt } }`;
const UPDATE = `mutation($input: GlobalSettingsInput!) { updateGlobalSettings(input: $input) { ${NAMES.join(" ")} } }`;

export function settings(signal) {
  return loaded(async () => {
    const { globalSettings: now } = await request(SETTINGS, {}, { signal });
    return card("Settings", ["They apply at once, to everyone.", now.lastPruneAt && [" Last pruned: ", when(now.lastPruneAt)]],
      settingsForm(now),
    );
  }).element;
}

function settingsForm(saved) {
  async function submit(values, { elements }) {
    const wanted = Object.fromEntries(NUMBERS.map(([name]) => [name, wholeNumber(values, name)]));
    for (const [name] of SWITCHES) wanted[name] = values.has(name);
    const input = changed(saved, wanted);
    refuseConflicts(saved, (await request(SETTINGS, {}, { waits: false })).globalSettings, input);
    saved = (await request(UPDATE, { input })).updateGlobalSettings;
    // Shows what was changed elsewhere, which the next save would otherwise take for an edit.
    for (const [name, value] of Object.entries(changed(wanted, saved))) {
      elements[name][typeof value === "boolean" ? "checked" : "value"] = value;
    }
    notify("Settings saved.");
  }

  return form({ label: "Save settings", submit },
    h("div.pair", NUMBERS.map(([name, label, hint]) => field(name, label, { inputmode: "numeric", value: saved[name], hint }))),
    SWITCHES.map(([name, label]) => checkbox(label, { name, checked: saved[name] })),
  );
}
