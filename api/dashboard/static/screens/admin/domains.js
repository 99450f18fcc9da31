import { request } from "../../api/client.js";
import { h } from "../../ui/dom.js";
import { ADDRESS, field, form } from "../../ui/forms.js";
import { action, notify } from "../../ui/notices.js";
import { card, entries, entry, loaded } from "../../ui/panels.js";
import { dotted, when } from "../../ui/wording.js";

const BLOCK = `mutation($domain: String!, $reason: String, $notes: String) {
  blockDomain(domain: $domain, reason: $reason, notes: $notes) { domain } }`;

export function domains(signal) {
  const { element, redraw } = loaded(async () => {
    const { blockedDomains } = await request("{ blockedDomains { domain reason notes createdBy createdAt } }", {}, { signal });
    return entries(blockedDomains.map(row), "No domain is blocked.");
  });

  function row({ domain, reason, notes, createdBy, createdAt }) {
    const onclick = action(async () => {
      await request("mutation($domain: String!) { unblockDomain(domain: $domain) }", { domain });
      notify(`Unblocked ${domain}.`);
      await redraw();
    });
    const unblock = h("button.button", { onclick, "aria-label": `Unblock ${domain}` }, "Unblock");
    return entry(domain, dotted(reason, notes, createdBy, when(createdAt)), unblock);
  }

  async function submit(values, filled) {
    const { blockDomain } = await request(BLOCK, Object.fromEntries(values));
    filled.reset();
    notify(`Blocked ${blockDomain.domain}.`);
    await redraw();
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
