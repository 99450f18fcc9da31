// Forms that show each error beside its field, and keep what was typed.
import { ApiError } from "../api/client.js";
import { h, set } from "./dom.js";
import { complain } from "./notices.js";

let lastId = 0;

/** Name it as the API does, so that the API's errors find it. */
export function field(name, label, { hint, tag = "input", ...attributes } = {}) {
  const id = `field-${++lastId}`;
  return h("div.field",
    h("label", { for: id }, label),
    h(tag, { id, name, type: tag === "input" ? "text" : null, "aria-describedby": `${id}-error ${id}-hint`, ...attributes }),
    h("p.error", { id: `${id}-error`, role: "alert" }),
    h("p.hint", { id: `${id}-hint` }, hint),
  );
}

export const ADDRESS = { inputmode: "url", autocapitalize: "none", autocomplete: "off", spellcheck: "false" };

export function checkbox(label, { hint, ...attributes } = {}) {
  const hintId = hint && `field-${++lastId}-hint`;
  const choice = h("label.choice", h("input", { type: "checkbox", "aria-describedby": hintId, ...attributes }), h("span", label));
  return hint ? h("div.hinted", choice, h("p.hint", { id: hintId }, hint)) : choice;
}

export function badInput(name, problem) {
  return new ApiError(`${name} ${problem}`, { code: "BAD_INPUT", field: name });
}

/** Reads a number as people type it, such as 1,440 or ١٤٤٠. GraphQL would refuse anything else before the server could name the field. */
export function wholeNumber(values, name) {
  const typed = values.get(name).normalize("NFKC").trim().replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16);
  const isGrouped = /^[1-9]\d{0,2}([,.'’٬ ]\d{3})+$/.test(typed);
  const text = isGrouped ? typed.replace(/\D/g, "") : typed;
  if (!/^-?\d{1,9}$/.test(text)) throw badInput(name, "must be a whole number of at most nine digits.");
  return Number(text);
}

/** The values that differ from `before`. A form sends only these, as the rest may be out of date. */
export function changed(before, after) {
  return Object.fromEntries(Object.entries(after).filter(([name, value]) => value !== before[name]));
}

/** `submit` gets the FormData and the form. What it throws is shown. */
export function form({ label, submit, isDangerous, beside }, ...fields) {
  const general = h("p.error", { role: "alert" });
  const button = h(`button.button.${isDangerous ? "danger" : "primary"}`, label);
  const element = h("form", { novalidate: true, onsubmit }, fields, general, h("div.buttons", button, beside));

  async function onsubmit(event) {
    event.preventDefault();
    // A disabled button would drop the focus.
    if (button.hasAttribute("aria-disabled")) return;
    set(button, { "aria-disabled": true });
    clearErrors(element);
    try {
      await submit(new FormData(element), element);
    } catch (error) {
      if (error.name !== "AbortError") showError(element, error);
    } finally {
      set(button, { "aria-disabled": null });
    }
  }

  return element;
}

export function clearErrors(element) {
  for (const error of element.querySelectorAll(".error")) error.textContent = "";
  for (const input of element.elements) input.removeAttribute("aria-invalid");
}

/** Beside the field that it names, else at the form's end. If the form has been closed meanwhile, in a notice. */
export function showError(element, error) {
  if (!element.isConnected) return complain(error);
  const { field: name, message } = error;
  const input = name && element.querySelector(`.field > [name="${CSS.escape(name)}"]`);
  if (!input) {
    element.querySelector(":scope > .error").textContent = message;
    return;
  }
  const isNamed = message.startsWith(`${name} `);
  input.nextElementSibling.textContent = isNamed ? input.labels[0].textContent + message.slice(name.length) : message;
  set(input, { "aria-invalid": true });
  input.closest("details")?.toggleAttribute("open", true);
  input.focus();
}

/** A new password is typed twice. `confirmed` reads it. */
export function newPassword(name, label) {
  const secret = { type: "password", autocomplete: "new-password" };
  return [field(name, label, { ...secret, hint: "At least 8 characters." }), field("again", `${label} again`, secret)];
}

export function confirmed(values, name) {
  if (values.get(name) !== values.get("again")) throw badInput("again", "differs from the first.");
  return values.get(name);
}
