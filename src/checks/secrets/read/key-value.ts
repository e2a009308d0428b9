import { isIrregular } from "../decide/looks.js";
import type { Name, Names } from "../decide/names.js";
import { isAt, matchAt, type Range } from "../hit.js";
import { quotedAt } from "../structure/lines.js";
import { readAssignment } from "./assignment.js";
import { offerBare, word } from "./bare-value.js";
import { readDocuments } from "./documents.js";
import { nameOfFile } from "./files.js";
import { NAME_FORMS, OF } from "./name-forms.js";
import { type NameInText, nameAt, wordAround } from "./name-in-text.js";
import { readListNear, readRecordNear, readTablesNear } from "./nearby-documents.js";
import type { Reader, TextScan } from "./reader.js";

// Starts at a name that says secret, and finds the value that belongs to it.

const FORMS = NAME_FORMS.map((form) => ({
  ...form,
  before: form.before === undefined ? undefined : new RegExp(`(?<=${form.before})`, "y"),
  between: new RegExp(form.between, "y"),
}));

/** The forms of markup, which look far ahead, come last. */
const ANY_FORM = new RegExp(
  NAME_FORMS.toReversed()
    .map(({ between }) => between)
    .join("|"),
  "y",
);

/** A word in the middle of a sentence, as nearly every mention of a password is. */
const IN_SENTENCE = new RegExp(
  String.raw`(?<=(?:^|[ "])[a-z]{3,6})(?:word|t)?(?:[,.]? (?!(?:is|ist|was|for|of|set|changed|reset|est?|lautet|or|${OF}) )[a-z]{1,15}[ ,."]|\. [A-Z])`,
  "y",
);
/** The name is itself a value, of a key such as `name`, and a value or a default stands near. */
const PAIR_NAME =
  /(?<=(?:name|key|variable|header|setting|param(?:eter)?|property|field|label|option|item|id)["']?\s{0,8}(?:=>|[:=])\s{0,8}["']?(?:[\w./-]{0,128}\/)?)/iy;
const PAIR_VALUE = /(?:val(?:ue)?|default)["']?\s{0,8}(?:=>|[:=])/i;
/** A call or an operator follows, so the name is part of a program's expression, and not a value by itself. */
const IN_EXPRESSION = /\(| (?:\?{1,2}|\|\||&&|[=!]==?) /y;
const PAIR_REACH = 600;
/** The name is a string in a list of lists, or a flag in a list of arguments. */
const LIST_ITEM =
  /(?<=(?:[[(]|[\])],)\s{0,200}[[(]\s{0,200}(?:["'][^"'\r\n]{0,96}["'],\s{0,200}){0,64}["'][\w -]{0,64})|(?=--)(?<=["'])/y;
/** The name is a cell of a table, or the last words of one. */
const CELL_BEFORE =
  /(?<=(?:^|[\r\n,;|│┃║┆┊─\t→(\ufeff]| {2}) ?["'`*[]{0,2}(?:(?:[\p{L}\d]{1,20} ){0,3}|\/[\w./-]{0,80}))/uy;
const CELL_AFTER = /["'`*\]]{0,2}(?: ?[,;|│┃║┆┊─\t)\r\n]| {2}| [^\r\n]{1,200}\r?\n[^\r\n-]{0,16}-{2,200} {1,200}-)/y;
const HTML_HEADING = /(?:<\/\w{1,8}>)?\s{0,80}<\/t[hd]>/y;
/** The name is a column's in `CREATE TABLE`, and rows may follow that do not name their columns again. */
const COLUMN_TYPE = /[`"\]]?[ \t]{1,80}\[?(?:n?(?:var)?(?:char|binary)|(?:tiny|medium|long)?(?:text|blob)\b|bytea)/iy;
/** A line of a program has these, and a table's header or a row with a name does not. */
const IN_STATEMENT =
  /(?<=(?:[={]|\((?![^,()\r\n]{1,24}\))|":)(?<!(?:^|\n)[ \d\t→]{0,24}\(|(?:into|copy) \S{1,200}\s{0,8}\(|values ?\(|\), ?\()[^\r\n|│┆]{0,200})/iy;
/** A file's path before its content, as grep, head, and a shell that ran cat, print them. */
const AFTER_PATH = /(?::(?:1:)?(?=\S)|(?::| <==)?\r?\n)(?=(\S{1,512})(?:$|[\r\n]))/y;
const PATH_BEFORE = /(?<=(?:^|[\r\n]|==> |\bcat )((?:[\w.~-]{0,64}\/){0,16}))/y;

export function keyValueReader(names: Names): Reader {
  return {
    cues: names.cues,
    read(scan, cue) {
      const { text } = scan;
      if (isAt(IN_SENTENCE, text, cue.end)) return cue.end;
      const word = wordAround(text, cue);
      // No value follows a name that ends a string or the path of a URL, though that of a pair may come first.
      if (word.end === text.length ? !isAt(PAIR_NAME, text, word.start) : isAt(/\?(?!=)/y, text, word.end))
        return word.end;
      const found = nameAt(text, word, names);
      const isPath = text[word.start - 1] === "/" || text[word.end - 4] === "." || text[word.start] === ".";
      return (found && readValueOf(scan, found)) ?? (isPath ? readFileContent(scan, word) : undefined) ?? word.end;
    },
  };
}

/** Returns how far it read, or undefined if the name has no value next to it. */
export function readValueOf(scan: TextScan, found: NameInText): number | undefined {
  readStructureAround(scan, found);
  return (isAssignable(scan.text, found) ? readAssignment(scan, found) : undefined) ?? readForms(scan, found);
}

/**
 * Not the end of a path, a variable that is being expanded, or an item of a list of ciphers: `/etc/passwd: …`,
 * `${TOKEN:-…}`, `$token: …`, `!PSK:!DSS`. A comment's `//` and a Windows flag such as `/pass:…` are no paths.
 */
function isAssignable(text: string, { start, end }: Range): boolean {
  if (text.startsWith("${", start - 2) || (text[start - 1] === "!" && text[end] === ":")) return false;
  if (text[start - 1] === "/")
    return text[start - 2] === " " ? isAt(/:\S/y, text, end) : text[start - 2] === "/" && text[start - 3] !== ":";
  return text[start - 1] !== "$" || isAt(/ {0,40}[.?]{0,2}= {0,40}["']/y, text, end);
}

/** A name that is not followed by its value may be a column's, or one half of a pair. */
function readStructureAround(scan: TextScan, { start, end }: NameInText): void {
  const { text } = scan;
  const next = text.charAt(end);
  if (isAt(HTML_HEADING, text, end) || isAt(COLUMN_TYPE, text, end)) readTablesNear(scan, start);
  if (/[:=?/<]/.test(next) || isAt(/["'] ?[:=]/y, text, end)) return;
  if (isAt(PAIR_NAME, text, start)) {
    const near = text.slice(Math.max(0, start - PAIR_REACH), end + PAIR_REACH);
    if (!isAt(IN_EXPRESSION, text, end) && PAIR_VALUE.test(near)) readRecordNear(scan, start);
  } else if (scan.isPage) return;
  else if ((next === '"' || next === "'") && isAt(LIST_ITEM, text, start)) readListNear(scan, start);
  else if (text[start] === "-" && text[start - 2] === "-") readDocuments(scan, "outline");
  if (
    !scan.isPage &&
    isAt(CELL_AFTER, text, end) &&
    isAt(CELL_BEFORE, text, start) &&
    !matchAt(IN_STATEMENT, text, start)
  )
    readTablesNear(scan, start);
}

function readForms(scan: TextScan, { start, end, name }: NameInText): number | undefined {
  const { text } = scan;
  if (!isAt(ANY_FORM, text, end)) return undefined;
  for (const { before, between, value, surroundings: given, isWeak, inPages } of FORMS) {
    if ((scan.isPage && !inPages) || (before && !isAt(before, text, start))) continue;
    const gap = matchAt(between, text, end)?.[0];
    if (gap === undefined) continue;
    const at = end + gap.length;
    const surroundings = scan.isPage && given === "record" && value === "quoted" ? "code" : given;
    const judgedAs: Name = isWeak && name.kind !== "listed" ? { ...name, kind: "key" } : name;
    const quoted = typeof value === "string" ? quotedAt(text, at) : undefined;
    if (quoted)
      return scan.offer({
        ...quoted,
        name,
        surroundings: surroundings === "prose" ? "code" : surroundings,
        form: "quoted",
      })
        ? quoted.end
        : end;
    if (value === "word") return offerBare(scan, at, name, word(surroundings)) ?? end;
    const length = value === "quoted" ? undefined : matchAt(value, text, at)?.[0].length;
    if (length === undefined) continue;
    const form = surroundings === "prose" ? "unquoted" : "text";
    return scan.offer({ start: at, end: at + length, name: judgedAs, surroundings, form }) ? at + length : end;
  }
  return undefined;
}

function readFileContent(scan: TextScan, word: Range): number | undefined {
  const { text } = scan;
  const [gap, content] = matchAt(AFTER_PATH, text, word.end) ?? [];
  const folder = content === undefined ? undefined : matchAt(PATH_BEFORE, text, word.start)?.[1];
  if (gap === undefined || content === undefined || folder === undefined) return undefined;
  const path = folder + text.slice(word.start, word.end);
  // A line of base64 has slashes too, and may happen to end in such a name.
  if (/^[A-Za-z\d/]{60,}$/.test(path) && isIrregular(path)) return undefined;
  const name = nameOfFile(path, content, scan.names);
  const start = word.end + gap.length;
  // In a list of files, the next line is another path.
  if (name === undefined || /^[\w.~-]*\/[\w./-]*:?$|^[\w-]+\.[a-z]{2,4}:?$/.test(content)) return undefined;
  return scan.offer({ start, end: start + content.length, name, surroundings: "prose", form: "text" })
    ? start
    : undefined;
}
