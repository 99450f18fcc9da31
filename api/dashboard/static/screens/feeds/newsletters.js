// Making an address for a newsletter, showing it again, and leaving the newsletter.
import { addingOnce, isSameText } from "../../api/adding.js";
import { request } from "../../api/client.js";
import { library } from "../../state/library.js";
import { sync } from "../../state/sync.js";
import { cancelButton, openDialog } from "../../ui/dialogs.js";
import { NEW_TAB, h } from "../../ui/dom.js";
import { field, form } from "../../ui/forms.js";
import { notify } from "../../ui/notices.js";
import { copyable } from "../account/secret.js";
import { NEW_FOLDER, folderChoices, foldersIn } from "./editing.js";

const ADD = "mutation($title: String!, $folders: [String!]) { addMailFeed(title: $title, folders: $folders) { mailAddress } }";
const ADDRESS = "query($id: ID!) { feed(id: $id) { mailAddress articles(first: 20) { nodes { unsubscribeUrl } } } }";
const AMEND = "mutation($id: ID!, $input: UpdateFeedInput!) { updateFeed(id: $id, input: $input) { mailAddress } }";
const USE = "Give it to the newsletter, and keep it secret otherwise. A message that asks you to confirm arrives in this feed.";

function newsletterAdder() {
  const knownIds = new Set(library.feeds.keys());
  return addingOnce({
    add: async (input) => (await request(ADD, input)).addMailFeed,
    async find({ title }) {
      await sync();
      if (library.error) throw library.error;
      return [...library.feeds.values()].find((feed) => feed.kind === "MAIL" && !knownIds.has(feed.id) && isSameText(feed.title, title));
    },
    amend: async ({ id }, input) => (await request(AMEND, { id, input })).updateFeed,
  });
}

export async function addNewsletter() {
  const add = newsletterAdder();
  const { server } = await request("{ server { mailEnabled } }");
  openDialog("Add a newsletter", ({ close, show }) => {
    async function submit(values) {
      const { mailAddress } = await add({ title: values.get("title"), folders: foldersIn(values) });
      await sync();
      show(address(mailAddress, close));
    }

    if (!server.mailEnabled) return noMailbox(close);
    return form({ label: "Make an address", submit, beside: cancelButton(close) },
      field("title", "Name", { autocomplete: "off", hint: "Each newsletter gets an e-mail address of its own." }),
      folderChoices([]),
      field("folders", "New folder", NEW_FOLDER),
    );
  });
}

export async function showMailAddress({ id, title }) {
  const { feed } = await request(ADDRESS, { id });
  if (!feed) return notify("That feed has been removed.");
  const leaving = unsubscribeLink(feed.articles.nodes.find(({ unsubscribeUrl }) => unsubscribeUrl));
  openDialog(title, ({ close }) => (feed.mailAddress ? [address(feed.mailAddress, close), leaving] : noMailbox(close)));
}

/** Only a person opens it, since opening it may be all that it takes. */
export function unsubscribeLink(message) {
  const url = message?.unsubscribeUrl;
  return /^(https?|mailto):/i.test(url) && h("p.hint", h("a", { href: url, ...NEW_TAB }, "Unsubscribe from this newsletter"));
}

function address(mailAddress, close) {
  return copyable("E-mail address", mailAddress, USE, close);
}

function noMailbox(close) {
  return [
    h("p", "This server has no mailbox for newsletters yet. Whoever runs it can set one for both web and worker, and restart them:"),
    h("p", h("code", "FEEDLOOM_MAIL_URL"), ": an IMAP mailbox, as in imaps://name:password@imap.example.com"),
    h("p", h("code", "FEEDLOOM_MAIL_ADDRESS"), ": its address, such as news@example.com. Mail to news+anything@example.com has to reach it too."),
    h("div.buttons", h("button.button", { onclick: close }, "Done")),
  ];
}
