import { spend } from "../../../scheduler/allowance.js";
import { contextHitAt, type Hit, hitAt } from "../hit.js";
import { NAMED_SECRET, shapedMask, withoutMasks } from "../mask.js";
import { COMMON_WORDS } from "./common-words.js";
import { type HeaderPart, partsOfAuthorization, partsOfCookies } from "./headers.js";
import { describesSecret, isLabel, type Neighbour, repeatsName } from "./labels.js";
import { isMadeOfWords, looksChosen, looksGenerated } from "./looks.js";
import { MEASURES, type NameKind, PAGING_OBJECT } from "./name-words.js";
import { type Name, wordsOf } from "./names.js";
import { isExpression, isStandIn, isVariable } from "./not-secrets.js";
import { isScrambled } from "./scrambled.js";

// The one place that decides whether a value is a secret because of what stands around it. Readers only find values.

export type Surroundings =
  /** A member of JSON, a line of YAML, or a table's cell. */
  | "record"
  /** A variable of the environment, a line of an INI file, a flag, or a part of a connection string. */
  | "setting"
  /** A program's source, where nothing without quotes is a value. */
  | "code"
  /** A sentence or a log line. */
  | "prose";

export interface Neighbourhood {
  /** The name of the object that holds the value. */
  holder(): string;
  members(): readonly Neighbour[];
}

/** What a reader yields. */
export interface Candidate {
  name: Name;
  value: string;
  surroundings: Surroundings;
  /** "unquoted" is for a place where a program could have an expression. */
  form: "text" | "unquoted" | "number";
  /** The default is NAMED_SECRET. */
  detector?: string | undefined;
  around?: Neighbourhood | undefined;
}

/** So much of a value is enough to judge it. */
const SAMPLE = 256;
const PHONE_DIGITS = /^(?:[ +()./-]{0,3}\d){7,15}$/;
/** As in `Summer(2024)`: the brackets hold a digit, and neither a size such as 255 nor a variable such as `pw2`. */
const NO_REAL_CALL =
  /^[A-Za-z\d]+\((?!(?:\d{1,3}|[A-Za-z]+\d{1,3}|[a-z]+\d{1,3}[A-Z][a-z]+)\))(?=[A-Za-z]*\d)[A-Za-z\d]+\)$/;
/** Qualifiers after which `…Secret` is the secret itself. After others it is as often the name of a stored one. */
const HOLDS_THE_SECRET = /client|app|api|jwt|webhook|signing|shared|session|cookie|consumer|auth/i;

const HOLD_ANY_TEXT: ReadonlySet<NameKind> = new Set(["password", "secret", "declared", "listed"]);

/** The parts of a candidate's value to mask. Offsets count in the value. */
export function decide(candidate: Candidate): Hit[] {
  spend(3);
  const { name, value, detector = NAMED_SECRET } = candidate;
  if (name.kind === "authorization") return headerHits(candidate, partsOfAuthorization(value), "authorization");
  if (name.kind === "cookie" || name.kind === "set-cookie")
    return headerHits(candidate, partsOfCookies(value, name.kind === "set-cookie"), "cookie");
  if (name.kind === "phone")
    return PHONE_DIGITS.test(value.slice(0, SAMPLE).normalize("NFKC"))
      ? [hitAt(value, 0, value.length, name.kind)]
      : [];
  if (!isSecret(candidate)) return [];
  const hit = contextHitAt(value, 0, value.length, detector);
  if (detector === NAMED_SECRET) hit.text = shapedMask(value, detector);
  if (detector === NAMED_SECRET && name.kind === "token" && /token$/i.test(name.text)) hit.handle = name.text;
  return [hit];
}

function headerHits(header: Candidate, parts: HeaderPart[], detector: string): Hit[] {
  const { value, form } = header;
  if (form === "number" || (form === "unquoted" && isCode(header, value.replace(/[,;]$/, "")))) return [];
  return parts
    .filter(({ start, end, kind, surroundings = header.surroundings }) =>
      isSecret({ name: { text: "", kind }, value: value.slice(start, end), surroundings, form: "text" }),
    )
    .map(({ start, end }) => contextHitAt(value, start, end, detector));
}

function isSecret(candidate: Candidate): boolean {
  const { name, form, around } = candidate;
  const value = withoutMasks(candidate.value).slice(0, SAMPLE).trim();
  if (value === "" || (form === "unquoted" && isCode(candidate, value))) return isGeneratedPassword(name, value);
  if (name.kind === "listed") return true;
  if (form === "number") return isNumericPassword(candidate);
  if (!looksLike(name.kind, value, candidate.surroundings) || standsForSecret(candidate, value))
    return isGeneratedPassword(name, value);
  if (name.kind === "declared") return true;
  if (name.kind === "token" && /^token$/i.test(name.text) && PAGING_OBJECT.test(around?.holder() ?? "")) return false;
  // A constant such as `ContextAccountKey = "account"`. A password may well be the name of its product.
  if (name.kind !== "password" && wordsOf(name.text).includes(value)) return false;
  return (
    (looksGenerated(value) && !isMadeOfWords(value)) ||
    !(repeatsName(name.text, value) || isLabel(name.kind, value, () => around?.members() ?? []))
  );
}

/** It is a secret whatever else it looks like, and wherever its signs would seem to end it. */
export function isGeneratedPassword({ kind }: Name, value: string): boolean {
  return HOLD_ANY_TEXT.has(kind) && isScrambled(value);
}

/** The less a name and its surroundings say, the more the value itself has to look like a secret. */
function looksLike(kind: NameKind, value: string, surroundings: Surroundings): boolean {
  const isData = surroundings === "record" || surroundings === "setting";
  switch (kind) {
    case "declared":
      return true;
    case "password":
      if (surroundings === "code" && /^[a-z]{7,}$/.test(value)) return !COMMON_WORDS.has(value);
      return isData ? value.length >= 3 : looksChosen(value);
    case "secret":
      return isData ? value.length >= 6 : value.length >= 8 && looksChosen(value);
    case "mention":
      return looksChosen(value) && /[A-Za-z]{2}/.test(value) && !/^\d+\/|:\/\//.test(value);
    case "key":
      return surroundings !== "record" && value.length >= 16 && looksGenerated(value);
    default:
      return looksGenerated(value);
  }
}

function isCode({ name, surroundings }: Candidate, value: string): boolean {
  const isDataLine = surroundings === "record" || surroundings === "setting";
  if (isDataLine && name.kind === "password" && NO_REAL_CALL.test(value)) return false;
  if (isExpression(value)) return true;
  if (surroundings === "code") return !looksGenerated(value) || isMadeOfWords(value) || isVariable(value);
  const couldBeYaml = surroundings === "record" && name.kind === "password";
  return !couldBeYaml && isVariable(value) && !looksGenerated(value);
}

/** A reference, a placeholder, or the name of a stored secret. */
function standsForSecret({ name, surroundings }: Candidate, value: string): boolean {
  // As a label it would be "Secret". In small letters it is the commonest of weak passwords.
  if (value === "secret" && name.kind === "password" && surroundings !== "prose") return false;
  // The shell's working directory.
  if (/^(?:OLD_?)?PWD$/.test(name.text) && /^(?:[/~.]|[A-Za-z]:[/\\])/.test(value)) return true;
  if (isStandIn(value) || describesSecret(value)) return true;
  // A link to where a password is changed. A URL under another name, such as a webhook's, may itself be the secret.
  if (name.kind === "password" && /^https?:\/\/[^@]*$/.test(value)) return true;
  return (
    /(?:^s|S)ecret(?:Key)?$/.test(name.text) &&
    !HOLDS_THE_SECRET.test(name.text) &&
    /^(?:[a-z]+\d?[-.])*(?:credentials?|creds|secrets?|tls|certs?|config|password|token|auth)(?:[-.][a-z]+)*$/.test(
      value,
    ) &&
    !/super|very|top/.test(value)
  );
}

/** A number is a password or a PIN, unless it is a length, a limit or a count. */
function isNumericPassword({ name, value, around }: Candidate): boolean {
  if (name.kind === "declared") return true;
  return name.kind === "password" && /^\d{4,}$/.test(value) && !MEASURES.test(around?.holder() ?? "");
}
