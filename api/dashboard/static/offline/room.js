// Keeps the copy within its size: what matters more takes the room of what matters less.

export const LIMIT_BYTES = 200e6;
/** Less than the limit once the device has run out of space. */
let room = LIMIT_BYTES;

export function isDeviceFull() {
  return room < LIMIT_BYTES;
}

/** `sizes` has the bytes of each address that has been fetched, whether or not there was room for it. */
export async function roomIn(cache, sizes) {
  const stored = (await cache.keys()).map(({ url }) => url).filter((address) => !/\/copy\/\w+$/.test(address));
  const held = new Set(stored.filter((address) => address in sizes));
  // A page that was closed while filling may not have noted the last that it stored.
  await Promise.all(stored.filter((address) => !held.has(address)).map((address) => cache.delete(address)));
  const used = () => [...held].reduce((sum, address) => sum + sizes[address], 0);
  let ranks = new Map();

  async function drop(address) {
    held.delete(address);
    await cache.delete(address);
  }

  /** Frees room for `bytes` from what ranks below `rank`. If that is too little, it frees nothing. */
  async function free(bytes, rank) {
    let lacking = used() + bytes - room;
    if (lacking <= 0) return true;
    const lesser = [...held].filter((address) => ranks.get(address) > rank).sort((a, b) => ranks.get(b) - ranks.get(a));
    const count = 1 + lesser.findIndex((address) => {
      lacking -= sizes[address];
      return lacking <= 0;
    });
    await Promise.all(lesser.slice(0, count).map(drop));
    return count > 0;
  }

  return {
    used,
    has: (address) => held.has(address),
    /** Whether it is worth fetching: its size is unknown, or room has been made for it. */
    mayFit: async (address) => !(address in sizes) || held.has(address) || (await free(sizes[address], ranks.get(address))),

    /** Takes all that is wanted, the most important first, and drops the rest. */
    async rank(addresses) {
      ranks = new Map([...new Set(addresses)].map((address, rank) => [address, rank]));
      for (const address of Object.keys(sizes).filter((known) => !ranks.has(known))) {
        await drop(address);
        delete sizes[address];
      }
    },

    async put(address, blob, headers) {
      held.delete(address);
      sizes[address] = blob.size;
      while (await free(blob.size, ranks.get(address))) {
        try {
          await cache.put(address, new Response(blob, { headers }));
          return held.add(address);
        } catch (error) {
          if (error.name !== "QuotaExceededError") throw error;
          // Some space is given back, as the index and the outbox need it too.
          room = 0.8 * used();
          await free(0, -1);
        }
      }
      await cache.delete(address);
    },
  };
}
