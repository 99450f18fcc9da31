// Telling the user when a view names a feed, folder or tag that is going, or has gone.
import { library } from "../../state/library.js";
import { h } from "../../ui/dom.js";
import { listed } from "../../ui/wording.js";

/** Why a view may not show what it should, if there is a reason. */
export function viewProblem({ publishingProblem, names }) {
  if (publishingProblem) return `This view's public feed answers with an error. ${publishingProblem}`;
  const missing = names.filter(({ isMissing }) => isMissing).map(({ kind, name }) => `the ${kind} “${name}”`);
  return missing.length > 0 && `This view names ${listed(missing).join("")}, which you do not have. That part matches nothing.`;
}

/** A warning for the dialog that removes the feeds, folders or tags of these `names`, if any view names one. */
export function viewsWarning(kind, names) {
  const going = new Set(names.map(plain));
  const views = library.views.filter((view) => view.names.some((term) => term.kind === kind && going.has(plain(term.name))));
  if (!views.length) return null;
  const [subject, verb] = views.length === 1 ? ["The view ", " names"] : ["The views ", " name"];
  return h("p.trouble", subject, listed(views.map(({ name }) => h("strong", h("bdi", name)))), verb, ` a ${kind} that would go. That part of the query will then match nothing.`);
}

/** A query's names go by their letters and digits, in any case. */
function plain(name) {
  return name.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || name;
}
