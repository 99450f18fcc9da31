// Keeps a form from adding a thing twice, when the server has made it but its reply was lost.

/**
 * Returns a function like `add`. After a try that got no reply, it first calls `find` with that try's
 * input. If that gives what was made, `amend` brings it up to the present input and nothing is added.
 */
export function addingOnce({ add, find, amend }) {
  let unanswered = null;
  return async (input) => {
    const made = unanswered && (await find(unanswered));
    if (made) {
      const result = await amend(made, input);
      unanswered = null;
      return result;
    }
    unanswered = null;
    try {
      return await add(input);
    } catch (error) {
      if (error.code === "UNAVAILABLE") unanswered = input;
      throw error;
    }
  };
}

/**
 * Returns a function like `add`, for a thing whose secret comes only in the reply. What a try with no
 * reply has made is of no use, so it is removed and made anew. `list` gives all such things, and
 * `isFrom` tells whether a new one came from an input.
 */
export function addingSecretOnce({ add, list, isFrom, remove }) {
  let before = null; // the IDs that were there when the last try was sent
  async function addNoting(input) {
    before = null;
    before = new Set((await list()).map(({ id }) => id));
    return add(input);
  }
  return addingOnce({
    add: addNoting,
    find: async (input) => before && (await list()).find((thing) => !before.has(thing.id) && isFrom(thing, input)),
    async amend(made, input) {
      await remove(made);
      return addNoting(input);
    },
  });
}

/** Whether a stored text is what was typed. The server tidies white space. */
export function isSameText(stored, typed) {
  const solid = (text) => (text ?? "").normalize().replace(/\s/g, "");
  return solid(stored) === solid(typed);
}
