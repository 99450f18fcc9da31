import { sectioned } from "../../shell/sections.js";
import { assistants } from "./assistants.js";
import { profile } from "./profile.js";
import { tokens } from "./tokens.js";
import { webhooks } from "./webhooks.js";

export function account(signal) {
  return sectioned("Account", [
    ["profile", "Profile", profile],
    ["tokens", "Tokens", tokens],
    ["webhooks", "Webhooks", webhooks],
    ["assistants", "Assistants", assistants],
  ], signal);
}
