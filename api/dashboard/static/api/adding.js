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

/** Whether a stored text is what was typed. The server tidies white space. */
export function isSameText(stored, typed) {
  const solid = (text) => (text ?? "").normalize().replace(/\s/g, "");
  return solid(stored) === solid(typed);
}
