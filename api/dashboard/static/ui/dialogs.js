import { fill, h, withKey } from "./dom.js";
import { form } from "./forms.js";
import { iconButton } from "./icons.js";

let lastId = 0;

/** `content` gets `{ close, show, signal }`; `show` replaces what the dialog holds. */
export function openDialog(title, content) {
  const opener = document.activeElement;
  const closed = new AbortController();
  const id = `dialog-${++lastId}`;
  const body = h("div.dialog-body");
  const close = () => dialog.close();
  const dialog = h("dialog", { "aria-labelledby": id, onclose },
    h("div.dialog-head", h("h2", { id, dir: "auto" }, title), iconButton("close", "Close", { onclick: close })),
    body,
  );

  function show(...children) {
    fill(body, children);
    (body.querySelector("[autofocus]") ?? body.querySelector("input, button, a"))?.focus();
  }

  function onclose() {
    closed.abort();
    dialog.remove();
    // The browser cannot give the focus back to a button that has been drawn anew.
    if (!opener.isConnected) withKey(document, opener.dataset.key)?.focus();
  }

  document.body.append(dialog);
  dialog.showModal();
  show(content({ close, show, signal: closed.signal }));
}

/** Shows buttons and links under their `opener`, or on a phone at the foot. Any press closes it. */
export function openMenu(opener, items) {
  const all = [...items, h("button.item.closer", { type: "button" }, "Close")];
  const menu = h("dialog.menu", { "aria-label": opener.ariaLabel, onclose: () => menu.remove(), onkeydown }, all);

  function onkeydown(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    items.at((items.indexOf(event.target) + by) % items.length).focus();
  }

  // Before the item acts, so that a dialog that it opens gives the focus back to the opener.
  menu.addEventListener("click", () => menu.close(), { capture: true });
  const { bottom, right } = opener.getBoundingClientRect();
  menu.style.setProperty("--corner", `${bottom + 4}px ${innerWidth - right}px`);
  document.body.append(menu);
  opener.focus(); // which a click does not do in Safari
  menu.showModal();
}

export function cancelButton(close, attributes) {
  return h("button.button", { type: "button", onclick: close, ...attributes }, "Cancel");
}

/** Runs `submit` only once the user agrees, and stays open to show its failure. */
export function confirmFirst({ title, text, warning, label, submit, fields, isDangerous = true }) {
  openDialog(title, ({ close }) => {
    const beside = cancelButton(close, { autofocus: isDangerous && !fields });
    const submitAndClose = async (values) => {
      await submit(values);
      close();
    };
    return form({ label, isDangerous, beside, submit: submitAndClose }, h("p", text), warning, fields);
  });
}
