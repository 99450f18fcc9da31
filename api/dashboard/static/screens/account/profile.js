import { request } from "../../api/client.js";
import { offlineCard } from "../../offline/card.js";
import { forgetUser } from "../../offline/leaving.js";
import { library } from "../../state/library.js";
import { afterMarks, purgeMarks } from "../../state/marks.js";
import { prefer, preferences } from "../../state/preferences.js";
import { session } from "../../state/session.js";
import { sync } from "../../state/sync.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { h, redrawer } from "../../ui/dom.js";
import { checkbox } from "../../ui/forms.js";
import { action, complain, notify } from "../../ui/notices.js";
import { card } from "../../ui/panels.js";
import { dotted } from "../../ui/wording.js";
import { proof, waysIn, waysInCards } from "./ways_in.js";

const THEMES = { system: "As the system", light: "Light", dark: "Dark" };
const PLANS = { FREE: "Free plan", PRO: "Pro plan" };

export function profile(signal) {
  const about = h("span");
  const folding = checkbox("Show each story once", { onchange: setFolding });
  const [drawAbout, tick] = [redrawer(about), folding.querySelector("input")];

  function draw() {
    const { plan, isAdmin, foldCopies } = session.user;
    drawAbout([plan, isAdmin], () => dotted(PLANS[plan], isAdmin && "Admin", `Feedloom ${session.server.version}`));
    // Only on a change, or a pull could undo a tick that is still on its way.
    if (tick.defaultChecked !== foldCopies) tick.checked = tick.defaultChecked = foldCopies;
  }

  library.addEventListener("loaded", draw, { signal });
  draw();
  const themes = Object.entries(THEMES).map(([theme, label]) =>
    checkbox(label, { type: "radio", name: "theme", checked: theme === preferences.theme, onchange: () => prefer({ theme }) }),
  );
  return [
    card(session.user.email, about,
      h("fieldset", h("legend", "Theme"), h("div.choices", themes)),
    ),
    card("One story once", "When several of your feeds carry the same story, lists show the first to arrive and name the others. Reading one reads them all, in your apps too.",
      folding,
    ),
    offlineCard(signal),
    waysInCards(),
    card("Leave", "Deleting your account deletes your feeds, stars and notes with it.",
      h("div.buttons", h("button.button", { onclick: action(deleteAccount) }, "Delete account")),
    ),
  ];
}

async function setFolding({ target }) {
  try {
    const mutation = "mutation($on: Boolean) { updateAccount(input: { foldCopies: $on }) { foldCopies } }";
    const { updateAccount } = await afterMarks(() => request(mutation, { on: target.checked })); // they were made under the old rule
    Object.assign(session.user, updateAccount);
    notify(session.user.foldCopies ? "Each story is shown once." : "Every copy is shown.");
    sync();
  } catch (error) {
    complain(error);
  }
  target.checked = session.user.foldCopies;
}

async function deleteAccount() {
  const ways = await waysIn();
  confirmFirst({
    title: "Delete your account?",
    text: [h("strong", session.user.email), " will go, with your feeds, stars and notes. This cannot be undone, so export first what you want to keep."],
    label: "Delete for good",
    fields: proof(ways, "password", "Password"),
    async submit(values) {
      await request("mutation($password: String!) { deleteAccount(password: $password) }", { password: values.get("password") ?? "" });
      purgeMarks();
      await forgetUser();
      location.replace("./");
    },
  });
}
