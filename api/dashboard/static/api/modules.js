/** Takes an `import()`, whose own failure is in the browser's words and names a file. */
export function fetched(importing) {
  return importing.catch((error) => {
    // Some browsers remember that a module failed to load, so only a reload can try again.
    throw error instanceof TypeError ? new Error("Part of the dashboard did not load. Check your connection, and reload the page.", { cause: error }) : error;
  });
}
