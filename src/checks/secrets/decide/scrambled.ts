// A password generator draws from letters, digits and signs alike. What it makes may then happen to look like a call, a
// variable or the end of a statement, as `Xk9(aQ2,` and `$Lc5&pGH` do. Its letters and digits tell it from those.

/** Printable ASCII, without the quotes and the backslash, which generators leave out. */
const ALPHABET = /^[!#-&(-[\]-_a-~]{8,64}$/;
/** Signs that no name, path, address or base64 is made of. */
const SIGNS = /[!#$%&()*,;<>?@[\]^{|}~]|[=+](?=.*[^\w+/=])|^[=+]/g;
/** An address in a store of secrets, an encrypted value, a generic type, or a regular expression for passwords. */
const HAS_OTHER_CAUSE = /^(?:[a-z]{3,12}[:+][\w/]|ENC[[(]|&?[A-Z][a-z]{2,}<[&[(]?\w+[>;,<])|:\/\/|a-z|A-Z|0-9/;
/** Where a piece of a name cannot end: names go on with a capital and a small letter, and end with their digits. */
const BREAKS = /[a-z](?=[A-Z](?![a-z]{2}))|\d(?=[A-Za-z])|[A-Z](?=[A-Z][a-z](?![a-z]{2}))|[A-Za-z](?=\d(?![\d_]))/g;
/** A sign where neither a program nor a sentence has one. */
const STRAY_SIGNS = /[A-Za-z\d](?=[!#%^~][A-Za-z\d])|[)\]](?=[A-Za-z\d])|[#%^@~](?=[)\]}>#%^@~;,?])/g;
const WORDS = /[A-Z]?[a-z]{2,}|[A-Z]{3,}/g;

const IN_BRACKETS = /\([^()[\]{}]*\)|\[[^()[\]{}]*\]|\{[^()[\]{}]*\}/g;

const countOf = (pattern: RegExp, text: string): number => text.match(pattern)?.length ?? 0;

function hasLoneBracket(value: string): boolean {
  const shorter = value.replace(IN_BRACKETS, "");
  return shorter === value ? /[()[\]{}]/.test(value) : hasLoneBracket(shorter);
}

/** Whether a value looks drawn at random from letters, digits and signs. */
export function isScrambled(value: string): boolean {
  if (!ALPHABET.test(value) || !/[a-z]/.test(value) || !/[A-Z]/.test(value)) return false;
  if (countOf(SIGNS, value) * 20 < value.length || HAS_OTHER_CAUSE.test(value)) return false;
  const words = (value.match(WORDS) ?? []).filter((word) => word.length > 3 && /[aeiou]/i.test(word));
  const kindsOfSign = new Set(value.match(/[!#$%&*+?@^|~]|<(?!.*>)|(?<!<.*)>/g)).size;
  const evidence =
    countOf(BREAKS, value) + countOf(STRAY_SIGNS, value) + kindsOfSign / 2 + Number(hasLoneBracket(value));
  return evidence >= Math.max(2, value.length / 8) + words.join("").length / 6;
}
