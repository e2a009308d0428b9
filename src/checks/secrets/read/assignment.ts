import { isGeneratedPassword, type Surroundings } from "../decide/decide.js";
import type { Name } from "../decide/names.js";
import { isAt, matchAt, type Range } from "../hit.js";
import { LINE_NUMBER, quotedAt } from "../structure/lines.js";
import { type BareReader, isHeader, line, offerBare, parameter, queryValue, variable, word } from "./bare-value.js";
import type { NameInText } from "./name-in-text.js";
import { readBracketsAfter, readOutlineNear } from "./nearby-documents.js";
import type { TextScan } from "./reader.js";

// A name, a sign such as `=` or `:`, and a value: JSON, YAML, .env and INI files, code, queries and connection strings.

/** A tag that styles text, or a colour code as `cat -v`, syslog or a program's string shows it. */
const STYLE = String.raw`(?:</?(?:b|strong|em|i|code|tt|kbd|span)(?: [^<>]{1,128})?>|(?:\\(?:033|e|x1[bB])|\^\[|#033)\[[\d;]{0,16}m)`;
const SPACE = String.raw`[ \t\u00a0\u202f\u3000]{0,80}`;
const SEPARATOR = new RegExp(
  String.raw`(":(?:"[\w\\]{1,96}":private|protected)\]|["'\x60]\]?|\](?= =>|=[^=])|\*\*|(?:\[\])? (?:string|&str)(?= =)|${STYLE}{1,3})?(${SPACE})` +
    String.raw`(:{1,3}=|=>|[?.+]=|(?:\?\?|\|\|)=|[=!]==?|=|:\*\*|:(?!:|//)|[：＝])(${SPACE})((?:${STYLE}${SPACE}){0,3})`,
  "y",
);
/** `PASSWORD==x9…` on a line of its own is no comparison. The value begins with the second sign. */
const VALUE_WITH_SIGN = /(?<=[A-Z_]{3})=[=>][^\s"'`]{7,128}(?:$|[\r\n])/y;
const EQUALS = /()()(=)/y;
/** What a file viewer, grep, a diff or a comment puts before a line. */
const MARGIN = String.raw`(?:${LINE_NUMBER}|[\w./-]{0,80}\.\w{1,8}:|[+-])?`;
export const BEFORE_LINE = String.raw`(?:^|[\r\n\0]|\\n)${MARGIN}\ufeff?[ \t]{0,64}(?:(?:[#;>]{1,3}|\/\/|--)[ \t]{0,64})?(?:(?:export|set|ENV|ARG|[-+~*]) )?`;
const LINE_START = new RegExp(`(?<=${BEFORE_LINE})`, "y");
const LINE_END = /(?:""|'')?[ \t]{0,40}(?:$|[\r\n#]|(?<= ); |\\[rn])/y;
/** A translation's key may be a whole sentence, of which the name is only the last word. */
const ENDS_SENTENCE = /(?<=["'](?:[\p{L},.]{1,24} ){4,24})/uy;
/** The type in `apiKey: string = "…"`. */
const TYPE = /[\w.[\]<>|&' ]{1,40} = (?:(?:Field|SecretStr)\((?:default=)?)?(?=["'`])/y;
/** A string's prefix, a call that wraps or hashes it, and a YAML tag or anchor. */
const BEFORE_VALUE =
  /(?:[bruNE@]|r#|(?:\[\]byte|Some|Secret(?:Str|String)?(?:::(?:new|from))?|String::from|Optional\.of|crypt|md5|MD5|SHA[12]?|PASSWORD)\(|\s{0,80}(?:\d{1,6}[\t→] {0,80})?string\(\d{1,6}\) )(?=["'])|(?:!!\w{1,8}|&[\w-]{1,40}) +|\r?\n\s{0,200}(?=["'][^"'\r\n]{1,4096}["'](?!\s{0,8}[:=]))/y;
const IN_TRIPLE_QUOTES = /("{3}(?:\r?\n)?|'{3}(?:\r?\n)?)[^\s"'][^\r\n"]{0,1024}?(?=(?:\r?\n)?(?:"{3}|'{3}))/y;
/** A key that a .env file spreads over several lines. */
const LINES_IN_QUOTES = /(["'])[\w+/=-]{1,256}(?:\r?\n[\w+/=-]{1,256}){1,256}(?=(?:\r?\n)?\1)/y;
/** What lies between two strings of a program, when the first one's closing quote was taken for an opening one. */
const BETWEEN_STRINGS = /^[\s,;:)}\]]|^\+.*[+,;(]\s*$|^\.\w+\(|[(,+]\s*$/s;
/** The new value in a Terraform plan. */
const CHANGES_TO = / -> (?=")/y;
/** An entry of an environment list, such as "DB_PASSWORD=…", runs to the end of its string. */
const ENTRY_START = /(?<=(?:[[,]\s{0,200}|- |(?:-e|--env|set|SET) |Environment=(?:"[^"\r\n]{1,200}" ){0,8})["'])/y;
const ENTRY_REST = /(?:[^\s"\\]|\\\S){1,1024}(?="(?:$|[\s,\]]))|[^\s']{1,1024}(?='(?:$|[\s,\]]))/y;
const NUMBER = /-?\d{1,40}(?:\.\d{1,40})?(?:e[+-]?\d{1,3})?(?=\s{0,200}(?:[,}\]]|$))/iy;
/** A list of values, or an object that may wrap one. */
const OPENS_VALUES =
  /\s{0,200}(?:\[\s{0,200}["'\d[{]|\{\s{0,200}["']?(?:\d{1,9}|[SNB])["']?:|\{(?=[\s\S]{0,400}?(?:value|default|const)["']?\s{0,40}[:=]))/iy;
const OPENS_BLOCK = /(?:[|>][+-]?\d?)?[ \t]{0,40}(?:#[^\r\n]{0,200})?\r?\n/y;
/** A sentence ends in a colon, and one word stands alone below it. */
const ON_LINE_BELOW = /\r?\n(?:\s|\d{1,6}[\t→]){0,80}([^\s"'`()[\]{}<>=:;,/]{8,256})(?=$|[\r\n])/y;
/** Under a policy's own key even a short number is a value, also as Python prints an exact one. */
const AMOUNT = /(?:Decimal\(')?(-?\d{1,40}(?:\.\d{1,40})?)(?=$|'\)|[)&;]|,\s|\s\w{1,64}=|\r?\n)/y;
/** Another setting of a query, a form or a connection string. Minified code has semicolons too, hence the names. */
const AFTER_PARAMETER =
  /(?<=\w=[\w.%+@:,-]{0,128}&|(?<![\w.])(?:server|host|port|source|database|catalog|user(?:name| id)?|uid)=[\w.%+@:,-]{1,128};|\bhost=\S{1,128} (?:\w{1,16}=\S{1,64} ){0,4})/iy;
const IN_QUERY = /(?<=[\w/]\?|[?&][\w.-]{1,64}=[^\s&"']{0,256}&(?:amp;)?)/y;
/** In a page, a value without quotes is its script's code, unless it is in a link or straight after a tag. */
const SHOWN_IN_PAGE = /(?<=https?:\/\/[^\s"'`]{1,256}[?&]|<(?:p|pre|code|li|td|div|span|br)>\s{0,64}(?:\w{1,16} )?)/y;
/** A keyword argument in a statement such as `form = SignUp(name=name, password=…)`. */
const IN_CALL = /(?<=(?: = |return |await |^[ \t]{1,64})[\w.]{1,80}\((?:[^()\r\n]{0,200}, ?)?)/my;
/** A line that follows one of an object or a type in a program. */
const AFTER_CODE_LINE = /(?<=(?:[{(,;]|\*\/)(?:\r?\n){1,2}[ \t]{1,64})/y;
/** A field, a variable or a parameter, after whose colon comes its type. */
const DECLARED_WITH_TYPE =
  /(?<=\b(?:pub(?:\(\w{1,8}\))?|private|public|protected|readonly|let|mut|va[lr]|const) |\b(?:fn|def|fun|func|function) \w{1,80}\([^()\r\n]{0,200})/y;
/** A variable that an indented line of a program assigns. */
const INDENTED_VARIABLE =
  /(?<=(?:^|\n)(?:\+? {4,64}|\t{2,16}| {0,8}\d{1,6}[\t→] {4,64})[a-z_]{1,96} ?= ?)[a-z]{1,20}(?:_[a-z]{1,20}\d?){0,6},?(?:$|[\r\n])/y;

/** A minifier names variables with any two letters, so in an app, `Pw` in `var a=1,Pw="x"` says nothing. */
const MINIFIED_VARIABLE = /(?<=[,;{(]|\b(?:var|let|const) )\w\w=["'`]/y;

interface Assignment extends NameInText {
  /** Where the value starts. */
  at: number;
  sign: "colon" | "equals" | "operator";
  isQuotedName: boolean;
  isSpaced: boolean;
  startsLine: boolean;
  /** `NAME=value`, as in a shell or a .env file. */
  isVariable: boolean;
}

/** Reads the value that is assigned to a name. Returns how far it read, or undefined if nothing is assigned. */
export function readAssignment(scan: TextScan, found: NameInText): number | undefined {
  const assignment = assignmentTo(scan, found);
  if (assignment === undefined) return undefined;
  return readQuoted(scan, assignment) ?? readUnquoted(scan, assignment) ?? found.end;
}

function assignmentTo({ text, isPage }: TextScan, found: NameInText): Assignment | undefined {
  const { start, end } = found;
  const separator = isAt(VALUE_WITH_SIGN, text, end) && isAt(LINE_START, text, start) ? EQUALS : SEPARATOR;
  const [whole, closing = "", spaceBefore = "", written = "", spaceAfter = "", style = ""] =
    matchAt(separator, text, end) ?? [];
  if (whole === undefined || (isPage && isAt(MINIFIED_VARIABLE, text, start))) return undefined;
  const isQuotedName = /^["'`]/.test(closing);
  const sign = /^(?::|:\*\*|：)$/.test(written)
    ? "colon"
    : /^(?:=|=>|＝|\?=|::+=)$/.test(written)
      ? "equals"
      : "operator";
  // `ok ? "password" : "text"`
  if (isQuotedName && spaceBefore !== "" && text[start - 3] === "?") return undefined;
  let at = end + whole.length;
  if (sign === "colon" && !isPage) at += matchAt(TYPE, text, at)?.[0].length ?? 0;
  if (!isPage) at += matchAt(BEFORE_VALUE, text, at)?.[0].length ?? 0;
  const isTight = written === "=" && spaceBefore + spaceAfter === "";
  return {
    start,
    end,
    name:
      isQuotedName && found.name.kind !== "listed" && isAt(ENDS_SENTENCE, text, start)
        ? { ...found.name, kind: "mention" }
        : found.name,
    at,
    sign,
    isQuotedName,
    isSpaced: spaceBefore !== "",
    startsLine: style === "" && isAt(LINE_START, text, isQuotedName ? start - 1 : start),
    isVariable: isTight && /^[^a-z]*[A-Z][^a-z]*$/.test(text.slice(start, end)),
  };
}

function quotedValueAt(text: string, { at, startsLine, isVariable }: Assignment): Range | undefined {
  const [triple, opening = ""] = matchAt(IN_TRIPLE_QUOTES, text, at) ?? [];
  if (triple) return { start: at + opening.length, end: at + triple.length };
  const lines = startsLine && isVariable ? matchAt(LINES_IN_QUOTES, text, at)?.[0] : undefined;
  return lines === undefined ? quotedAt(text, at) : { start: at + 1, end: at + lines.length };
}

function readQuoted(scan: TextScan, assignment: Assignment): number | undefined {
  const { text, isPage } = scan;
  const { name, at, sign, isQuotedName, isVariable, startsLine } = assignment;
  const quoted = quotedValueAt(text, assignment);
  if (quoted === undefined) return undefined;
  // In `"password=" + value`, the quote ends a string.
  if (!isQuotedName && text[assignment.start - 1] === text[at] && /\W/.test(text.charAt(at + 1))) return assignment.end;
  const changed = isAt(CHANGES_TO, text, quoted.end + 1) ? quotedAt(text, quoted.end + '" -> '.length) : undefined;
  const isWholeLine = startsLine && sign !== "operator" && isAt(LINE_END, text, quoted.end + 1);
  const isData = !isPage && (isVariable || isWholeLine || changed !== undefined || (isQuotedName && sign === "colon"));
  const surroundings: Surroundings = !isData ? "code" : sign === "colon" ? "record" : "setting";
  const sample = text.slice(quoted.start, Math.min(quoted.end, quoted.start + 512));
  if (!isData && BETWEEN_STRINGS.test(sample) && !isGeneratedPassword(name, sample)) return assignment.end;
  if (changed) scan.offer({ ...changed, name, surroundings, form: "quoted" });
  return scan.offer({ start: quoted.start, end: quoted.end, name, surroundings, form: "quoted" })
    ? quoted.end
    : assignment.end;
}

function readUnquoted(scan: TextScan, assignment: Assignment): number | undefined {
  const { text, isPage } = scan;
  const { name, start, at, sign, isQuotedName, isVariable, startsLine } = assignment;
  if (sign === "operator") return undefined;
  if (isPage && !(startsLine && isVariable) && !isAt(SHOWN_IN_PAGE, text, start)) return undefined;
  if (!isPage && isAt(name.kind === "listed" || name.kind === "cookie" ? /\s{0,200}[[{]/y : OPENS_VALUES, text, at))
    readBracketsAfter(scan, at);
  if (
    startsLine &&
    sign === "colon" &&
    isAt(OPENS_BLOCK, text, at) &&
    !isGeneratedPassword(name, matchAt(/\S{0,65}/y, text, at)?.[0] ?? "")
  ) {
    readOutlineNear(scan, start);
    return undefined;
  }
  if (isQuotedName && sign === "colon") {
    const number = matchAt(NUMBER, text, at)?.[0];
    if (number) scan.offer({ start: at, end: at + number.length, name, surroundings: "record", form: "number" });
    if (number || isAt(/\s{0,200}(?:[[{]|(?:true|false|null)\b)/y, text, at)) return undefined;
  }
  const entry =
    isVariable && !isPage && isAt(ENTRY_START, text, start) ? matchAt(ENTRY_REST, text, at)?.[0] : undefined;
  if (entry && text[at + entry.length] === text[start - 1]) {
    const end = at + entry.length;
    return scan.offer({ start: at, end, name, surroundings: "setting", form: "quoted" }) ? end : undefined;
  }
  const [lines, below] = (sign === "colon" && matchAt(ON_LINE_BELOW, text, at)) || [];
  if (lines && below) {
    const end = at + lines.length;
    return scan.offer({ start: end - below.length, end, name, surroundings: "prose", form: "unquoted" })
      ? end
      : undefined;
  }
  // A comment, or a YAML tag with the encrypted value below it.
  if (isAt(/(?<=\s)(?:#\s|![a-z]{1,16} [|>])/y, text, at)) return undefined;
  const [upToNumber, number] = (name.kind === "listed" && matchAt(AMOUNT, text, at)) || [];
  if (upToNumber && number) {
    const end = at + upToNumber.length;
    return scan.offer({ start: end - number.length, end, name, surroundings: "record", form: "text" })
      ? end
      : undefined;
  }
  const reader = bareReaderFor(scan, assignment, name);
  return reader && offerBare(scan, at, name, reader);
}

/** The kind of line decides where the value ends, and whether it can be a value at all. */
function bareReaderFor(scan: TextScan, assignment: Assignment, name: Name): BareReader | undefined {
  const { text, isPage } = scan;
  const { start, at, sign, isSpaced, isVariable, startsLine } = assignment;
  if (isHeader(name)) return isSpaced ? undefined : word("prose");
  if (isPage) return queryValue("prose");
  if (startsLine && isVariable) return variable;
  if (startsLine && sign === "colon") return line(isAt(AFTER_CODE_LINE, text, start) ? "code" : "record");
  if (startsLine) return line(isAt(INDENTED_VARIABLE, text, at) ? "code" : scan.codeOr("setting", start));
  if (sign === "colon") return isAt(DECLARED_WITH_TYPE, text, start) ? undefined : word("prose");
  if (isSpaced) return word(scan.codeOr("prose", start));
  const isParameter = isAt(AFTER_PARAMETER, text, start);
  if (isAt(IN_QUERY, text, start)) return queryValue(isParameter ? "setting" : "prose");
  if (isParameter) return parameter;
  if (isVariable) return word("setting");
  return word(isAt(IN_CALL, text, start) ? "code" : "prose");
}
