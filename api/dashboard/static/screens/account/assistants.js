// Connecting an assistant over MCP: a new token, inside a configuration that is ready to paste.
import { openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { checkbox, field, form } from "../../ui/forms.js";
import { card } from "../../ui/panels.js";
import { tokenMaker } from "./new_token.js";
import { copyable } from "./secret.js";

export function assistants() {
  const url = new URL("mcp", document.baseURI).href;
  const makeToken = tokenMaker();

  async function submit(values, filled) {
    const secret = await makeToken({ name: values.get("name"), scope: values.has("writes") ? "WRITE" : "READ" });
    const feedloom = { type: "http", url, headers: { Authorization: `Bearer ${secret}` } };
    const configuration = JSON.stringify({ mcpServers: { feedloom } }, null, 2);
    filled.reset();
    openDialog("Your assistant's configuration", ({ close }) => [
      h("p", "Copy it now: its token is shown only this once."),
      copyable("Configuration", configuration, "Paste it into the assistant's MCP settings. To disconnect it, revoke its token under Tokens.", close),
    ]);
  }

  return card("Connect an assistant", "An assistant that speaks MCP can search your articles, read them and brief you on the day.",
    form({ label: "Create configuration", submit },
      field("name", "Name", { value: "Assistant", autocomplete: "off" }),
      checkbox("Let it mark, tag, note, save and follow", { name: "writes", hint: "An article can hold text that tries to give an assistant orders." }),
    ),
  );
}
