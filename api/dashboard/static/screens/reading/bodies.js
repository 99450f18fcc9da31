// The bodies of a list's articles, loaded a few ahead of the reader.
import { offlineError, request } from "../../api/client.js";
import { PICTURE, fetchAhead } from "./pictures.js";

const AT_ONCE = 15;
const AHEAD = 4;
const PICTURES_AHEAD = 2;
export const BODY = `title keptHtml keptStatus categories playedSeconds unsubscribeUrl fullText { status error } pictures { ${PICTURE} }
  enclosures { url mimeType sizeBytes durationSeconds }`;
const BODIES = `query($ids: [ID!]) { articles(filter: { ids: $ids }, first: ${AT_ONCE}) { nodes { id ${BODY} } } }`;

/** `listed` are the list's articles, which grow as it is scrolled. */
export function bodyCache(listed, signal) {
  /** By article, the promise of a map that has its body. */
  const batches = new Map();
  const isMissing = ({ id }) => !batches.has(id);

  function load(ids) {
    const batch = request(BODIES, { ids }, { signal, fromCopy: "articles" }).then(({ articles, notInCopy = [] }) => {
      for (const id of notInCopy) batches.delete(id);
      return new Map(articles.nodes.map((body) => [body.id, body]));
    });
    for (const id of ids) batches.set(id, batch);
    batch.catch(() => ids.forEach((id) => batches.delete(id)));
  }

  return {
    /** Resolves to undefined if the article has been pruned meanwhile. */
    async of(article) {
      const at = listed.indexOf(article);
      const coming = at < 0 ? [article] : listed.slice(at, at + AT_ONCE + AHEAD);
      if (coming.slice(0, AHEAD).some(isMissing)) {
        const before = listed.slice(0, Math.max(at, 0)).slice(-AT_ONCE).reverse();
        load([...coming, ...before].filter(isMissing).slice(0, AT_ONCE).map(({ id }) => id));
      }
      for (const { id } of coming.slice(1, 1 + PICTURES_AHEAD)) batches.get(id)?.then((found) => found.has(id) && fetchAhead({ id, ...found.get(id) }), () => {});
      const body = (await batches.get(article.id)).get(article.id);
      if (!body && isMissing(article)) throw offlineError();
      return body;
    },
    replace: (id, body) => batches.set(id, Promise.resolve(new Map([[id, body]]))),
    forget: (id) => batches.delete(id),
  };
}
