import { request } from "../../api/client.js";
import { afterMarks } from "../../state/marks.js";
import { sync } from "../../state/sync.js";
import { cancelButton, openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { saveFile } from "../../ui/files.js";
import { badInput, checkbox, field, form } from "../../ui/forms.js";
import { action } from "../../ui/notices.js";
import { entry } from "../../ui/panels.js";
import { firstFetches } from "./first_fetches.js";
import { feedCounts, followImport, leftBehindList, needsWorker, rejectedRow, runningImport, upload } from "./moving.js";

const MOST_BYTES = 4 * 2 ** 20; // JSON's escapes have to fit in the server's 5 MB too
const IMPORT = "mutation($opml: String!) { importOpml(opml: $opml) { added existing rejected { url reason } leftBehind { url reason } } }";

async function exportOpml(withSecrets) {
  const { opml } = await request("query($withSecrets: Boolean!) { opml(withSecrets: $withSecrets) }", { withSecrets }, { waits: false });
  saveFile(withSecrets ? "feedloom-with-secrets.opml" : "feedloom.opml", "text/x-opml", opml);
}

/** The archive has to hold the user's latest stars too. */
function exportArchive() {
  return afterMarks(() => h("a", { href: "archive", download: "" }).click());
}

export function offerExports() {
  const secrets = checkbox("With passwords and tokens", { hint: "For moving, never for sharing. Without them, feeds whose address holds a token are left out." });
  const problem = h("p.error", { role: "alert" });
  const download = (run) => action(() => {
    problem.textContent = "";
    return run().catch(({ message }) => (problem.textContent = message));
  });
  const onArchive = download(exportArchive);
  const onclick = (event) => {
    event.preventDefault();
    onArchive();
  };
  const opml = entry("OPML", "Your feeds and folders, for any other reader.",
    h("button.button", { onclick: download(() => exportOpml(secrets.querySelector("input").checked)) }, "Download OPML"),
  );
  opml.append(secrets);
  openDialog("Export", ({ close }) => [
    h("ul.entries",
      opml,
      entry("Archive", "Your whole account, for another Feedloom. Keep it private: it holds your feeds' passwords and headers, and your webhooks' secrets.",
        h("a.button", { href: "archive", download: "", onclick }, "Download archive"),
      ),
    ),
    problem,
    h("div.buttons", h("button.button.primary", { onclick: close }, "Done")),
  ]);
}

export function importOpml() {
  openDialog("Import", (dialog) => {
    runningImport(dialog.signal).then((state) => state && followImport(state, firstFetches(dialog), dialog), () => {});
    async function submit(values) {
      const file = values.get("opml");
      if (!file.name) throw badInput("opml", "is missing. Choose one first.");
      const opml = file.size > MOST_BYTES ? null : await textOf(file);
      await sync();
      const drawFetches = firstFetches(dialog);
      if (opml === null || needsWorker(opml)) return followImport(await upload(file, values.has("keep")), drawFetches, dialog);
      const { importOpml: result } = await request(IMPORT, { opml });
      report(result, drawFetches, dialog);
    }
    return form({ label: "Import", submit, beside: cancelButton(dialog.close) },
      field("opml", "File", { type: "file", hint: "OPML from any reader, FreshRSS's or Inoreader's ZIP, the stars of Feedbin, Feedly or Tiny Tiny RSS, YouTube's CSV, or a Feedloom archive." }),
      checkbox("Keep these feeds' later articles for ever too", { name: "keep", hint: "The articles in the file stay either way." }),
    );
  });
}

/** `File.text` would take every file for UTF-8. */
async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2)];
  const declared = new TextDecoder().decode(bytes.subarray(0, 200)).match(/encoding=["']([\w-]+)/)?.[1];
  for (const encoding of [marked, "utf-8", declared].filter(Boolean)) {
    try {
      return new TextDecoder(encoding, { fatal: true }).decode(bytes);
    } catch {}
  }
  return new TextDecoder("windows-1252").decode(bytes);
}

function report({ added, existing, rejected, leftBehind }, drawFetches, { show, close }) {
  show(
    h("p", feedCounts(added, existing, rejected.length)),
    drawFetches(),
    rejected.length > 0 && h("ul.entries.short", { tabindex: 0, "aria-label": "Rejected feeds" }, rejected.map(rejectedRow)),
    leftBehindList(leftBehind.map(rejectedRow)),
    h("div.buttons", h("button.button.primary", { onclick: close }, "Done")),
  );
}
