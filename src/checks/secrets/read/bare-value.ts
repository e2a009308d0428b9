import { isGeneratedPassword, type Surroundings } from "../decide/decide.js";
import { looksChosen, looksGenerated } from "../decide/looks.js";
import type { Name } from "../decide/names.js";
import { isAt, matchAt } from "../hit.js";
import type { Found, TextScan } from "./reader.js";

// Where a value without quotes ends. That depends on the kind of line that it stands in.

/** So much of a value is read to judge it. One that is masked is then followed to its end. */
const WINDOW = 512;
const REST_OF_VALUE = /[^\s"'`<>&;,\\]*/y;
const REST_OF_LINE = /^(?:[^\r\n\0\\]|\\(?![rn]|033\[|e\[))*/;
/** An `&` ends it before another parameter, or before a flag that ends the query. */
const WORD = /^(?:[^\s\0"'`<>&;,\\\u2e80-\ud7ff\uff00-\uffef]|&(?![\w.-]{1,64}=|amp;|&|\s|$))*/;
const IN_QUERY = /^[^\s"'`<>&#\\]*/;
/** A quote ends a header, unless it is around a parameter's value or inside a cookie's JSON. */
const HEADER = /^(?:(?<==)"[^\r\n"\\]{0,1024}"(?=$|[;,\r\n'])|(?<==)\{[^\r\n;\\]{0,1024}\}|[^\r\n"'`\\<])*/;
const MAX_HEADER = 8192;
/** The rest of a connection string's setting, where only a semicolon ends it. ODBC puts braces round odd characters. */
const UP_TO_SEMICOLON = /^[^\s;"'`\\]{1,256}(?=;)/;
const IN_BRACES = /^\{([^{}\s]{0,128}[^\w.{}\s][^{}\s]{0,128})\}(?=;|$)/;
/** A value ends at a comment, or at the next parameter of a query or a connection string. */
const COMMENT = /\s(?:#|\/\/|\\$)/;
const AFTER_VALUE = new RegExp(`${COMMENT.source}|[;&] ?[A-Za-z][\\w .-]{1,40}=|,[a-z]\\w{1,40}\\.[\\w.]{1,80}=`);
const NEXT_IN_CAPITALS = /[;&](?: [\w ]{1,40}|[A-Z_]{3,40}|[A-Z][a-z]{2}[A-Za-z ]{0,24})=/;
/** More of a connection string, as in `Password=…;Encrypt=true`. */
const NEXT_SETTING = /; ?[A-Z][\w ]{2,24}=/y;
/** A word that a bracket or an operator follows is the start of an expression. */
const STARTS_EXPRESSION = /^[\w$.!?#&*:]{0,64}[([{]|^[\w$.@:]{1,64}\)\./;
const HOLDS_OPERATOR = /^[\w$.]{1,64}[=?|]{1,3}[^=]|^[!+-]?\d{1,5}\b/;

/** Without a sentence's own last mark. The next setting, or a tag, ends it too. */
const UP_TO_SPACE = /^[^\s"'`\\]{1,64}?(?=[.,]?(?:\s|$)|[;&,][A-Za-z][\w.-]{2,40}[=:]|<\/[a-z]|<br\b)/;
/** What may follow a value within its word: closing marks, or the next parameter. */
const NO_PART_OF_VALUE = /^(?:[.,;:)\]}>]{0,2}$|[;&][\w.-]+=)/;

export type Bare = Pick<Found, "form" | "surroundings"> & { length: number; skip?: number };

/** Reads a value at the start of `rest`. */
export type BareReader = (rest: string) => Bare | undefined;

const lengthOf = (pattern: RegExp, rest: string): number => pattern.exec(rest)?.[0].length ?? 0;

/** One word of a sentence, a log line or a program. */
export const word =
  (surroundings: Surroundings): BareReader =>
  (rest) => {
    const written = rest.slice(0, lengthOf(WORD, rest));
    let { length } = written;
    while (length > 0 && ".:)]}".includes(written.charAt(length - 1))) length--;
    const value = written.slice(0, length);
    if (STARTS_EXPRESSION.test(written) || (HOLDS_OPERATOR.test(value) && !looksGenerated(value))) return undefined;
    const goesOn = isAt(NEXT_SETTING, rest, written.length);
    return { length, form: "unquoted", surroundings: goesOn ? "setting" : surroundings };
  };

export const queryValue =
  (surroundings: Surroundings): BareReader =>
  (rest) =>
    word(surroundings)(rest.slice(0, lengthOf(IN_QUERY, rest)));

/** One of several settings in a row, as in a connection string. */
export const parameter: BareReader = (rest) => {
  const inBraces = IN_BRACES.exec(rest)?.[1];
  if (inBraces) return { skip: 1, length: inBraces.length, form: "text", surroundings: "setting" };
  const length = lengthOf(UP_TO_SEMICOLON, rest);
  if (length === 0 || /&\w+=/.test(rest.slice(0, length))) return word("setting")(rest);
  return { length, form: "unquoted", surroundings: "setting" };
};

/** A line of a .env file or a shell script. It has one setting, so a generated password may hold `&x=` there. */
export const variable: BareReader = (rest) => {
  const line = rest.slice(0, lengthOf(REST_OF_LINE, rest));
  const value = line.slice(0, (NEXT_IN_CAPITALS.test(line) ? AFTER_VALUE : COMMENT).exec(line)?.index).trimEnd();
  if (/^(?:\$\(|`|<[\w -]+>$|process\.env|os\.(?:environ|getenv))/.test(value)) return undefined;
  const [first = "", ...others] = value.split(/\s+/);
  // `PASSWORD=… ./run.sh` sets a variable for a command.
  const isPhrase = others.every((other) => /^[\p{L}\d]+$/u.test(other)) && !looksChosen(first);
  return { length: (isPhrase ? value : first).length, form: "text", surroundings: "setting" };
};

/** The rest of a line of YAML, or of an INI or properties file. */
export const line =
  (surroundings: Surroundings): BareReader =>
  (rest) => {
    const whole = rest.slice(0, lengthOf(REST_OF_LINE, rest));
    const value = whole.slice(0, AFTER_VALUE.exec(whole)?.index).trimEnd();
    const [first = "", ...others] = value.split(/\s+/);
    const endsAsCode = /[,;]$/.test(value) || (/\):?$/.test(value) && !value.includes("("));
    if (endsAsCode) return word("code")(rest);
    const isSentence = others.length > 1 && !/\d/.test(first) && /^\P{L}?\p{L}\p{Ll}*\P{L}{0,2}$/u.test(first);
    if (others.length > 0 && looksChosen(first) && !isSentence)
      return word(surroundings === "code" ? "code" : "prose")(rest);
    if (others.length > 7 || (isSentence && /\P{L}/u.test(first)) || others.some((other) => /[^\p{L}\d]/u.test(other)))
      return undefined;
    return { length: value.length, form: "unquoted", surroundings };
  };

const header: BareReader = (rest) => ({
  length: rest.slice(0, lengthOf(HEADER, rest)).trimEnd().length,
  form: "unquoted",
  surroundings: "prose",
});

export const isHeader = ({ kind }: Name): boolean =>
  kind === "authorization" || kind === "cookie" || kind === "set-cookie";

/** Takes a generated password whole, where its signs have made a reader stop early or see no value. */
function orGenerated(bare: Bare | undefined, rest: string, name: Name): Bare | undefined {
  const whole = UP_TO_SPACE.exec(rest)?.[0] ?? "";
  const isWhole = bare !== undefined && NO_PART_OF_VALUE.test(whole.slice(bare.length + (bare.skip ?? 0)));
  if (isWhole || !isGeneratedPassword(name, whole)) return bare;
  return { length: whole.length, form: "unquoted", surroundings: "prose" };
}

/** Offers the value at `at`, and returns its end if it is masked. */
export function offerBare(scan: TextScan, at: number, name: Name, reader: BareReader): number | undefined {
  const { text } = scan;
  const rest = text.slice(at, at + (isHeader(name) ? MAX_HEADER : WINDOW));
  const bare = isHeader(name) ? header(rest) : orGenerated(reader(rest), rest, name);
  if (bare === undefined) return undefined;
  const start = at + (bare.skip ?? 0);
  const end = start + bare.length;
  const isMasked = scan.offer({ start, end, name, form: bare.form, surroundings: bare.surroundings });
  const last = scan.hits.at(-1);
  if (isMasked && last?.end === at + rest.length) {
    last.end += matchAt(REST_OF_VALUE, text, last.end)?.[0].length ?? 0;
    last.secret = text.slice(last.start, last.end);
  }
  // A header is long, so it is not read again for a name inside it unless it is short.
  return isMasked ? Math.max(last?.end ?? end, bare.length > WINDOW ? end : 0) : bare.length > WINDOW ? end : undefined;
}
