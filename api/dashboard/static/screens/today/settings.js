// When digests are made by themselves, and what the ranking has been told.
import { addingOnce } from "../../api/adding.js";
import { request } from "../../api/client.js";
import { session } from "../../state/session.js";
import { openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { checkbox, field, form } from "../../ui/forms.js";
import { action } from "../../ui/notices.js";
import { entries, entry, loaded } from "../../ui/panels.js";
import { dotted, fullDate } from "../../ui/wording.js";
import { viewPicker } from "../views/picker.js";

const LOOK = "{ summarySchedules { id view { id name } time timeZone weekdays instructions language nextAt } topicPreferences { id title wantsMore } }";
const ADD = "mutation($input: SummaryScheduleInput!) { addSummarySchedule(input: $input) { id } }";
const REMOVE = "mutation($id: ID!) { removeSummarySchedule(id: $id) }";
const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const LEARNT = "A topic stands high if many of your feeds report it, if a quiet feed has spoken, or if it is like the last 500 articles that you have starred, tagged, noted or saved. Each topic names the one that it is like; take that star or tag off, and it is forgotten.";

export function forgetPreference(id) {
  return request("mutation($id: ID!) { removeTopicPreference(id: $id) }", { id });
}

/** `onRanking` is called when the ranking has changed. */
export function showSettings(viewId, onRanking) {
  openDialog("Schedules and ranking", ({ signal }) => loaded(async (redraw) => {
    const { summarySchedules, topicPreferences } = await request(LOOK, {}, { signal });
    const remover = (text, label, remove) => h("button.button", { "aria-label": label, onclick: action(() => remove().then(redraw)) }, text);
    const schedule = ({ id, view, time, timeZone, weekdays, instructions, language, nextAt }) => entry(
      dotted(h("bdi", view?.name ?? "All articles"), time, weekdays.length === 7 ? "Every day" : weekdays.map((day) => DAYS[day - 1]).join(" ")),
      dotted(timeZone, `Next: ${fullDate(nextAt)}`, language && h("bdi", language), instructions && h("bdi", instructions)),
      remover("Remove", `Remove the schedule at ${time}`, () => request(REMOVE, { id })),
    );
    const preference = ({ id, title, wantsMore }) => entry(h("bdi", title), wantsMore ? "More like this" : "Less like this",
      remover("Undo", `Undo: ${title}`, () => forgetPreference(id).then(onRanking)),
    );
    return [
      h("h3", "What you have asked for"),
      h("p.hint", LEARNT),
      entries(topicPreferences.map(preference), "Nothing yet. Press “More like this” or “Less” under a topic."),
      h("h3", "Schedules"),
      entries(summarySchedules.map(schedule), "None. A scheduled digest runs from the end of the last one, so nothing falls between."),
      scheduleForm(viewId, summarySchedules, redraw, signal),
    ];
  }).element);
}

function scheduleForm(viewId, known, onAdded, signal) {
  const add = addingOnce({
    add: (input) => request(ADD, { input }),
    async find({ time, viewId }) {
      const { summarySchedules } = await request(LOOK, {}, { waits: false });
      return summarySchedules.find((made) => made.time === time && (made.view?.id ?? null) === viewId && !known.some(({ id }) => id === made.id));
    },
    amend: ({ id }, input) => request(REMOVE, { id }).then(() => request(ADD, { input })),
  });
  const view = viewPicker("Articles", signal, viewId);

  async function submit(values) {
    const texts = Object.fromEntries(["time", "timeZone", "instructions", "language"].map((name) => [name, values.get(name)]));
    await add({ ...texts, viewId: view.id(), weekdays: values.getAll("weekday").map(Number) });
    await onAdded();
  }

  return form({ label: "Add the schedule", submit },
    view.element,
    h("div.pair",
      field("time", "Time", { type: "time", value: "07:00" }),
      field("timeZone", "Time zone", { value: Intl.DateTimeFormat().resolvedOptions().timeZone, autocomplete: "off" }),
    ),
    h("fieldset", h("legend", "Days"), h("div.choices", DAYS.map((day, n) => checkbox(day, { name: "weekday", value: n + 1, checked: true })))),
    session.server.summariesEnabled && [
      field("language", "Language", { placeholder: "That of the articles" }),
      field("instructions", "Instructions for the model", { tag: "textarea", rows: 2 }),
    ],
  );
}
