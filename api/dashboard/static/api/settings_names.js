// Some of the server's messages name a setting for its operator. A reader gets plain words instead.

const MESSAGES = new Set(["message", "error", "lastError"]);
const PLAIN = [
  [/set FEEDLOOM_LLM_KEY or FEEDLOOM_LLM_URL/, "connect one"],
  [/add its network to FEEDLOOM_ALLOWED_NETWORKS/, "allow its network"],
  [/Check (the login in )?FEEDLOOM_\w+/, "The operator can check its settings"],
  [/ in FEEDLOOM_PROXY_URL/, ""],
  [/FEEDLOOM_\w+_SECONDS/, "the time limit"],
  [/FEEDLOOM_\w+_BYTES/, "the size limit"],
  [/FEEDLOOM_\w+/g, "the server's settings"],
];

/** A reviver for `JSON.parse`. It leaves an article's own text alone. */
export function withoutSettingsNames(key, value) {
  if (!MESSAGES.has(key) || typeof value !== "string") return value;
  return PLAIN.reduce((text, [name, words]) => text.replace(name, words), value);
}
