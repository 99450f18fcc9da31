import { request } from "../../api/client.js";
import { confirmFirst } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { ADDRESS, field, form } from "../../ui/forms.js";
import { action, notify } from "../../ui/notices.js";
import { asking, card, entries, entry, watched } from "../../ui/panels.js";
import { count, dotted, when } from "../../ui/wording.js";

const PREVIEW = "query($domain: String!) { blockPreview(domain: $domain) { domain feedCount userCount } blockedDomains { domain reason notes } }";
const BLOCK = `mutation($domain: String!, $reason: String, $notes: String) {
  blockDomain(domain: $domain, reason: $reason, notes: $notes) { domain } }`;

export function domains(signal) {
  const look = asking("{ blockedDomains { domain reason notes createdBy createdAt } }");
  const { element, redraw } = watched({ look, draw: ({ blockedDomains }) => entries(blockedDomains.map(row), "No domain is blocked.") }, signal);

  function row({ domain, reason, notes, createdBy, createdAt }) {
    const onclick = action(async () => {
      await request("mutation($domain: String!) { unblockDomain(domain: $domain) }", { domain });
      notify(`Unblocked ${domain}.`);
      await redraw();
    });
    const unblock = h("button.button", { onclick, "aria-label": `Unblock ${domain}`, "data-key": domain }, "Unblock");
    return entry(domain, dotted(reason, notes, createdBy, when(createdAt)), unblock);
  }

  async function submit(values, filled) {
    const { blockPreview, blockedDomains } = await request(PREVIEW, { domain: values.get("domain") }, { waits: false });
    const { domain, feedCount, userCount } = blockPreview;
    // Blocking a domain again replaces both texts, so a field that is left empty keeps the old one.
    const earlier = blockedDomains.find((blocked) => blocked.domain === domain);
    const reach = feedCount ? `That stops ${count(feedCount, "feed")} of ${count(userCount, "user")}.` : "No feed is there now.";
    confirmFirst({
      title: `Block ${domain}?`,
      text: ["No request will go to ", h("strong", domain), " or to any name under it. ", reach],
      label: "Block",
      async submit() {
        await request(BLOCK, { domain, reason: values.get("reason") || earlier?.reason, notes: values.get("notes") || earlier?.notes });
        filled.reset();
        notify(`Blocked ${domain}.`);
        await redraw();
      },
    });
  }

  return [
    card("Blocked domains", "No request goes to these, or to their subdomains.", element),
    card("Block a domain", null,
      form({ label: "Block", submit },
        h("div.pair", field("domain", "Domain", { ...ADDRESS, placeholder: "example.com" }), field("reason", "Reason")),
        field("notes", "Notes"),
      ),
    ),
  ];
}
