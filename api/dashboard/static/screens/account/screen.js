import { sectioned } from "../../shell/sections.js";
import { profile } from "./profile.js";
import { tokens } from "./tokens.js";
import { webhooks } from "./webhooks.js";

export function account(signal) {
  return sectioned("Account", [
    ["profile", "Profile", profile],
    ["tokens", "Tokens", tokens],
    ["webhooks", "Webhooks", webhooks],
  ], signal);
}
