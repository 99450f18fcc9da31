import { request } from "../../api/client.js";
import { USER, session } from "../../state/session.js";
import { sync } from "../../state/sync.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { checkbox, confirmed, field, newPassword } from "../../ui/forms.js";
import { icon, iconButton } from "../../ui/icons.js";
import { complain, notify } from "../../ui/notices.js";
import { pagedList } from "../../ui/paged.js";
import { afterTyping, card, entry, pill, searchBox } from "../../ui/panels.js";
import { when } from "../../ui/wording.js";

const USERS = `query($after: String, $search: String) {
  list: users(after: $after, search: $search) { nodes { ${USER} createdAt } pageInfo { hasNextPage endCursor } } }`;
const UPDATE = `mutation($id: ID!, $plan: Plan, $isAdmin: Boolean) { updateUser(id: $id, plan: $plan, isAdmin: $isAdmin) { id } }`;
const CREATE = `mutation($email: String!, $password: String!, $isAdmin: Boolean!) {
  createUser(email: $email, password: $password, isAdmin: $isAdmin) { email } }`;
const SET_PASSWORD = "mutation($id: ID!, $password: String!) { setUserPassword(id: $id, password: $password) }";

export function users(signal) {
  const list = pagedList(USERS, row, "No user has such an address.", signal);
  const searchFor = () => list.restart({ search: search.input.value });
  const search = searchBox("Search users", { oninput: afterTyping(searchFor, signal) }, searchFor);
  return card("Users", "Pro allows more requests a minute.",
    h("div.filters", search.element, h("button.button", { onclick: () => addUser(list.redraw) }, icon("add"), "Add a user")),
    list.element,
  );
}

function addUser(redraw) {
  confirmFirst({
    title: "Add a user",
    text: "Give them the password yourself: Feedloom sends no e-mail.",
    label: "Add",
    isDangerous: false,
    fields: [
      field("email", "E-mail", { type: "email", autocomplete: "off" }),
      newPassword("password", "Password"),
      checkbox("Admin", { name: "isAdmin" }),
    ],
    async submit(values) {
      const variables = { email: values.get("email"), password: confirmed(values, "password"), isAdmin: values.has("isAdmin") };
      notify(`Added ${(await request(CREATE, variables)).createUser.email}.`);
      redraw();
    },
  });
}

function setPassword(id, email) {
  confirmFirst({
    title: "Set a password",
    text: [h("strong", email), " is signed out of other browsers and apps. Tokens stay."],
    label: "Set password",
    isDangerous: false,
    fields: newPassword("password", "New password"),
    async submit(values) {
      await request(SET_PASSWORD, { id, password: confirmed(values, "password") });
      notify("Password set.");
    },
  });
}

function row({ id, email, plan, isAdmin, createdAt }, redraw) {
  const isMe = id === session.user.id;

  async function save(changes) {
    await request(UPDATE, { id, ...changes });
    notify("Saved.");
    await sync(); // which redraws this list too
  }

  function stepDown() {
    confirmFirst({
      title: "Stop being an admin?",
      text: [h("strong", email), " is your own account. Only another admin can undo this."],
      label: "Step down",
      submit: () => save({ isAdmin: false }),
    });
  }

  function flag(label, checked, changes) {
    async function onchange({ target }) {
      const wanted = target.checked;
      if (isMe && changes(wanted).isAdmin === false) {
        target.checked = true;
        return stepDown();
      }
      try {
        await save(changes(wanted));
      } catch (error) {
        target.checked = !wanted;
        complain(error);
      }
    }
    return checkbox(label, { checked, onchange, "aria-label": `${label}: ${email}`, "data-key": `${label} ${id}` });
  }

  const onclick = () => confirmFirst({
    title: isMe ? "Delete your own account?" : "Delete this user?",
    text: [h("strong", email), ` will go, with ${isMe ? "your" : "their"} feeds, stars and notes. This cannot be undone.`],
    label: "Delete",
    submit: () => request("mutation($id: ID!) { deleteUser(id: $id) }", { id }).then(redraw),
  });
  return entry([h("span", email), isMe && pill("plain", "You")], ["Joined ", when(createdAt)],
    flag("Pro", plan === "PRO", (isOn) => ({ plan: isOn ? "PRO" : "FREE" })),
    flag("Admin", isAdmin, (isOn) => ({ isAdmin: isOn })),
    iconButton("edit", `Set a password for ${email}`, { onclick: () => setPassword(id, email), "data-key": `password ${id}` }),
    iconButton("remove", `Delete ${email}`, { onclick, "data-key": `delete ${id}` }),
  );
}
