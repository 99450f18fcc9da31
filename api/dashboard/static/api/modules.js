// Loading the parts of the dashboard that the first screen does not need.

/** Takes an `import()`, whose own failure is in the browser's words and names a file. */
export function fetched(importing) {
  return importing.catch(async (error) => {
    if (!(error instanceof TypeError)) throw error;
    // Some browsers remember that a module failed to load, so only a reload can try again.
    if (!(await isVersionGone())) throw new Error("Part of the dashboard did not load. Check your connection, and reload the page.", { cause: error });
    dispatchEvent(new Event("outdated")); // for offline/upgrades.js
    throw new Error("Feedloom has been upgraded. Reload the page to open this.", { cause: error });
  });
}

/** An upgraded server no longer has the files of this page's version. */
async function isVersionGone() {
  const response = await fetch(import.meta.url, { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(5000) }).catch(() => null);
  return response?.status === 404;
}
