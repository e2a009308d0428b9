import { matchAt } from "../hit.js";
import { readDocument } from "../structure/brackets.js";
import type { Node } from "../structure/node.js";
import { outlineListAfter } from "../structure/outline.js";
import { COLUMN_KEYS } from "./columns.js";
import { readDocuments } from "./documents.js";
import type { Reader, TextScan } from "./reader.js";

/** The rest of a key, up to the bracket of its value or to the end of its line. */
const BEFORE_LIST = /\w{1,16}["']?\s{0,8}(?::[ \t]{0,8}(?=\r?\n)(?!\s{0,80}[[(])|(?:=>|[:=])\s{0,80}(?=[[(]))/y;

const keys = [...COLUMN_KEYS].map((key) => key.toLowerCase());

/** A list of columns may be far from its rows. So if one may hold secrets, the whole text is parsed. */
export const columnListReader: Reader = {
  cues: [...new Set(keys)].filter((key) => !keys.some((shorter) => shorter !== key && key.startsWith(shorter))),
  read(scan, cue) {
    const { text } = scan;
    if (scan.isPage || (scan.hasDone("brackets") && scan.hasDone("outline"))) return text.length;
    const before = matchAt(BEFORE_LIST, text, cue.start)?.[0];
    if (before === undefined) return cue.start;
    const at = cue.start + before.length;
    const bracket = "[(".includes(text.charAt(at)) ? readDocument(text, at) : undefined;
    const { end, documents } = bracket ? { end: bracket.end, documents: [bracket] } : outlineListAfter(text, at);
    if (documents.some((list) => hasSecretColumn(scan, list))) {
      if (bracket) readDocuments(scan, "brackets");
      // YAML may have such a list in brackets too, but JSON has quotes round its key.
      if (!before.includes('"')) readDocuments(scan, "outline");
    }
    return Math.max(cue.start, end);
  },
};

/** A column named `value` counts, since the column beside it may give each row a secret's name. */
function hasSecretColumn(scan: TextScan, { value, children }: Node): boolean {
  if (typeof value !== "string") return children.some((child) => hasSecretColumn(scan, child));
  return value.length <= 96 && (/value$/i.test(value) || scan.names.of(value) !== undefined);
}
