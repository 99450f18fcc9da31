// Saves a view. The API replaces all of it, so the user's edits are applied to the view as it is now.
import { addingOnce, isSameText } from "../../api/adding.js";
import { request } from "../../api/client.js";
import { library } from "../../state/library.js";
import { refuseConflicts, withListEdits } from "../../ui/conflicts.js";
import { badInput, changed } from "../../ui/forms.js";

const VIEW = "id name query markRead star addTags publicUrl publishingProblem";
const CREATE = `mutation($input: ViewInput!, $namesFrom: NamesFrom) { saved: createView(input: $input, namesFrom: $namesFrom) { ${VIEW} } }`;
const UPDATE = `mutation($id: ID!, $input: ViewInput!) { saved: updateView(id: $id, input: $input) { ${VIEW} } }`;

export async function currentView(id) {
  return (await request(`query($id: ID!) { view(id: $id) { ${VIEW} } }`, { id }, { waits: false })).view;
}

/** Returns the function by which one form adds its view, however often it has to try. */
export function viewCreator(namesFrom) {
  const knownIds = new Set(library.views.map(({ id }) => id));
  return addingOnce({
    add: async (input) => (await request(CREATE, { input, namesFrom })).saved,
    async find({ name }) {
      const { views } = await request("{ views { id name } }", {}, { waits: false });
      return views.find((view) => !knownIds.has(view.id) && isSameText(view.name, name));
    },
    amend: async ({ id }, input) => (await request(UPDATE, { id, input })).saved,
  });
}

export function isEdited(known, { addTags, ...others }) {
  return Object.keys(changed(known, others)).length > 0 || String(addTags.toSorted()) !== String(known.addTags.toSorted());
}

/**
 * `known` is the view as the user last saw it, and learns whatever a refusal tells them. If the query
 * `mustBeSeen`, as it is about to be published or applied, a newer one is refused too.
 */
export async function updateView(known, { addTags, ...wanted }, { mustBeSeen }) {
  const now = await currentView(known.id);
  if (!now) throw new Error("This view has been removed.");
  const edits = changed(known, wanted);
  refuseConflicts(known, now, edits);
  if ("query" in edits && now.publicUrl && !known.publicUrl) {
    known.publicUrl = now.publicUrl;
    throw badInput("query", "is public: the view was published elsewhere. Save again to publish what it matches.");
  }
  const { name, query, markRead, star } = { ...now, ...edits };
  if (mustBeSeen && query !== wanted.query) {
    known.query = query;
    throw Object.assign(badInput("query", "was changed elsewhere, to this. Check what it matches, and try again."), { newerQuery: query });
  }
  const input = { name, query, markRead, star, addTags: withListEdits(now.addTags, known.addTags, addTags) };
  return isEdited(now, input) ? (await request(UPDATE, { id: known.id, input })).saved : now;
}
