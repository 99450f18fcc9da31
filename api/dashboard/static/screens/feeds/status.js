import { pill } from "../../ui/panels.js";

const STATUSES = {
  PENDING: ["waiting", "Pending"],
  OK: ["good", "Working"],
  FAILING: ["warn", "Failing"],
  BROKEN: ["bad", "Broken"],
  BLOCKED: ["bad", "Blocked"],
};

export function statusPill({ status, paused }) {
  return paused ? pill("plain", "Paused") : pill(...STATUSES[status]);
}
