// The ticks that say when a webhook sends.
import { h } from "../../ui/dom.js";
import { checkbox } from "../../ui/forms.js";

const TRIGGERS = {
  ARRIVED: ["An article arrives", "new articles"],
  STARRED: ["I star an article", "stars"],
  TAGGED: ["I tag an article", "tags"],
  DIGEST: ["A scheduled digest is ready", "digests"],
};

/** The form's values then have the ticked ones under "triggers". */
export function triggerPicker(chosen) {
  return h("fieldset",
    h("legend", "Send when"),
    Object.entries(TRIGGERS).map(([value, [label]]) => {
      const choice = checkbox(label, { name: "triggers", value });
      choice.querySelector("input").defaultChecked = chosen.includes(value);
      return choice;
    }),
    h("p.hint", "Whatever is ticked, you can send an article by hand as you read it."),
  );
}

export function inWords(triggers) {
  return triggers.length ? `sends ${triggers.map((name) => TRIGGERS[name][1]).join(", ")}` : "sends only by hand";
}
