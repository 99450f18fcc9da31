// The strip at the top of the window that says when the server is out of reach.
import { connection } from "../api/connection.js";
import { fill, h } from "../ui/dom.js";

const strip = document.getElementById("connection");

export function showConnection() {
  const { state } = connection;
  document.documentElement.classList.toggle("offline", state !== "online");
  fill(strip,
    state === "offline" && [h("strong", "Offline."), " Marks and notes are sent later."],
    // The service worker lets a portal's redirect through.
    state === "portal" && ["Your sign-in has ended. ", h("button", { onclick: () => location.reload() }, "Sign in again")],
  );
}

connection.addEventListener("change", showConnection);
