// Sending an article by hand to one of the user's webhooks.
import { request } from "../../api/client.js";
import { go, link } from "../../shell/router.js";
import { cancelButton, openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { action, notify } from "../../ui/notices.js";

const SEND = "mutation($article: ID!, $webhook: ID!) { sendArticle(articleId: $article, webhookId: $webhook) }";

/** Asks where to, even of one webhook, since a message cannot be taken back. */
export async function sendOn(article) {
  const { webhooks } = await request("{ webhooks { id name url enabled } }");
  const usable = webhooks.filter(({ enabled }) => enabled);
  openDialog("Send to", ({ close }) => {
    async function send({ id, name, url }) {
      close();
      await request(SEND, { article: article.id, webhook: id });
      notify(`On its way to ${name ?? url}.`);
    }
    const choice = (webhook) => h("button.button", { onclick: action(() => send(webhook)) }, h("bdi", webhook.name ?? webhook.url));
    const setUp = h("button.button.primary", { onclick: () => { close(); go(link("account", { tab: "webhooks" })); } }, "Add a webhook");
    return [
      usable.length ? h("div.buttons", usable.map(choice)) : h("p", "A webhook can send articles to a chat, your mailbox or a read-later service."),
      h("div.buttons", !usable.length && setUp, cancelButton(close)),
    ];
  });
}
