// Which way a text runs. The browser's `dir="auto"` goes by the first letter, so it turns an Arabic
// sentence that starts with "iPhone" the wrong way round. This goes by most of the letters.

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/gu;
const NOT_WORDING = /https?:\/\/\S+|\P{L}/gu;
const ENOUGH_CHARACTERS = 2000;

/** By how many letters the right-to-left ones outnumber the others. Addresses do not count. */
export function leaning(text) {
  const letters = text.slice(0, ENOUGH_CHARACTERS).replace(NOT_WORDING, "");
  return letters.length - 2 * letters.replace(RIGHT_TO_LEFT, "").length;
}

/** The value for `dir`, of a text with this leaning. */
export function directionBy(lean) {
  return ["ltr", "auto", "rtl"][Math.sign(lean) + 1];
}

export function directionOf(text) {
  return directionBy(leaning(text));
}
