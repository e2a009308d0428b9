import { isObject, type Json, type JsonObject, valueAt } from "../../../wire/json.js";
import type { Surroundings } from "../decide/decide.js";
import { surroundingsOfCookie } from "../decide/headers.js";
import type { Neighbour } from "../decide/labels.js";
import type { Name, Names } from "../decide/names.js";
import { Columns } from "./columns.js";
import { commandsOf, passwordsIn } from "./command.js";
import { ACCOUNTS_FILE, nameOfFile } from "./files.js";

// What the structure of data says of the values in it. The same rules serve structuredContent, and the JSON, YAML,
// tables and Python literals that a text holds.

type Step = string | number;

/** What is known of a value from the structure above it. */
export interface Naming {
  /** Absent if only something further down is named. */
  name?: Name | undefined;
  /** The name is the value's own key. */
  isOwn?: boolean;
  /** The value is what a schema gives the named parameter by default. */
  isDefault?: boolean;
  /** Given where the structure is less sure than a data record. */
  surroundings?: Surroundings | undefined;
  detector?: string | undefined;
  /** So many characters come before the secret, as in `-psecret`. */
  from?: number;
  /** Where the secret ends, if not with the value. */
  to?: number;
  below(step: Step, value: Json): Naming | undefined;
}

/** The key under which a pair, or a wrapper such as `"password": {"value": …}`, holds its value. */
const VALUE_KEY = /^(?:[a-z]{1,20}[_ -]?)?val(?:ue)?$|^setting$/i;
/** DynamoDB wraps a value in its type. */
const TYPE_TAG = /^[SNB]$/;
/** What a schema, or a variable of Terraform, gives a parameter. */
const DEFAULT_KEY = /^(?:default(?:[_ -]?value)?|const)$/i;
const NAME_KEY = /(?:name|key|variable|header|setting|param(?:eter)?|property|field|label|option|item|id)$/i;
const FLAGGED_KEY = /^(?:value|default)$/i;
const FLAG_KEY = /^(?:is_?)?(?:sensitive|secret|secured|masked|no_?echo)$/i;
const SECRET_TYPE = /^(?:SecureString|secret|secret_text|sensitive|concealed|password)$/i;
const COOKIE_KEYS = /^(?:domain|path|http_?only|same_?site|secure|expires|expiry|expirationDate)$/i;
const SECRET_OBJECT_TYPE = /^(?:Opaque|kubernetes\.io\/[\w-]+)$/;
const GOOGLE_SECRET = /^projects\/[^/]+\/secrets\/[^/]+\/versions\//;
const CONTENT_KEY = /^(?:contents?|text|body)$/;
const FILE_KEYS = ["path", "file", "filename", "file_path", "filePath", "uri"];
/** Terraform marks what is sensitive in a second object of the same shape. */
const MIRRORS = new Map([
  ["values", "sensitive_values"],
  ["before", "before_sensitive"],
  ["after", "after_sensitive"],
]);
/** Some APIs wrap a row's cells, and each cell, in an object. */
const ROW_WRAPPER = /^(?:values|cells|row|f|data)$/i;
const CELL_WRAPPER = /^v$|value$/i;
/** The private members of a JSON Web Key (RFC 7518, section 6). */
const PRIVATE_IN_JWK = /^(?:[dpqk]|dp|dq|qi)$/;
const MAX_KEYS_READ = 32;

const DECLARED: Name = { text: "", kind: "declared" };

/** A name holds for a value, for the items of a list, and for the value in a wrapper. Some hold for all below them. */
function named(name: Name, more: Partial<Naming> = {}): Naming {
  const coversAll = name.kind === "listed" || name.kind === "declared";
  const naming: Naming = {
    name,
    ...more,
    below(step) {
      if (name.kind === "cookie" && /s$/i.test(name.text)) return cookieAt(step);
      // A list under such a name holds rules or messages as often as passwords.
      if (typeof step === "number" || /^\d+$/.test(step))
        return coversAll && typeof step === "number"
          ? naming
          : named(name, { ...more, isOwn: typeof step === "number" && more.isOwn, surroundings: "prose" });
      const isDefault = DEFAULT_KEY.test(step);
      return coversAll || isDefault || VALUE_KEY.test(step) || TYPE_TAG.test(step)
        ? named(name, { ...more, isOwn: false, isDefault })
        : undefined;
    },
  };
  return naming;
}

const ownNamings = new WeakMap<Name, Naming>();

/** Each row of a table has the same one. */
function namedByOwnKey(name: Name): Naming {
  return ownNamings.get(name) ?? (ownNamings.set(name, named(name, { isOwn: true })).get(name) as Naming);
}

function cookie(name: string): Naming {
  return named({ text: "", kind: "secret" }, { detector: "cookie", surroundings: surroundingsOfCookie(name) });
}

/** Below `cookies` stands a list of names and values, or an object of them. It may hold settings for cookies too. */
function cookieAt(step: Step): Naming | undefined {
  const generated = (): Naming => named({ text: "", kind: "token" }, { detector: "cookie" });
  return typeof step === "string" ? generated() : { below: (key) => (key === "value" ? generated() : undefined) };
}

/** A file's last line break is no part of the secret in it. */
function namedContent(name: Name, content: string): Naming {
  return named(name, { to: content.trimEnd().length });
}

function mirrored(mirror: Json | undefined): Naming | undefined {
  if (mirror === true) return named(DECLARED);
  if (typeof mirror !== "object" || mirror === null) return undefined;
  return { below: (step) => mirrored(valueAt(mirror, step)) };
}

const DEPENDENT_KEY = new RegExp(
  [VALUE_KEY, DEFAULT_KEY, CONTENT_KEY, PRIVATE_IN_JWK].map(({ source }) => source).join("|") +
    `|^(?:data|string_?data|attributes|payload|schema|result|${[...MIRRORS.keys()].join("|")})$`,
  "i",
);

/** Whether a key's value can be named by the members beside it. */
export function dependsOnRecord(key: string): boolean {
  return DEPENDENT_KEY.test(key);
}

export class RecordReader {
  /** The first members of large records, so that each is listed once. */
  private listed: Map<JsonObject, [string, Json][]> | undefined;

  private readonly columns = new Columns();

  constructor(private readonly names: Names) {}

  /** `own` is what the key says by itself. */
  member(record: JsonObject, key: string, above: Naming | undefined, own = this.names.of(key)): Naming | undefined {
    const inherited = above?.below(key, record[key] as Json);
    if (inherited?.name?.kind === "listed" || inherited?.name?.kind === "declared") return inherited;
    if (own) return namedByOwnKey(own);
    return inherited ?? (dependsOnRecord(key) ? this.byRecord(record, key) : undefined);
  }

  /** What a list's own shape says of its items: it may be rows, a name with its value, or a command's words. */
  list(list: readonly Json[], step: Step | undefined, holder: JsonObject | undefined): Naming | undefined {
    const first = list[0];
    const table = this.columns.of(list, step, holder);
    if (typeof first !== "string") return table && this.rows(...table);
    if (list.length === 2 && typeof step === "number") {
      const name = this.names.of(first);
      if (name) return { below: (step) => (step === 1 ? named(name, { surroundings: "prose" }) : undefined) };
    }
    for (const word of list) if (typeof word === "string" && word[0] === "-") return this.words(list, holder);
    return undefined;
  }

  /** The result of reading a file, whose name may say what its content is. */
  ofFile(path: string | undefined): Naming | undefined {
    if (path === undefined) return undefined;
    return {
      below: (step, content) => {
        const isContent = typeof content === "string" && /^(?:contents?|text|result|output|stdout)$/.test(`${step}`);
        const name = isContent ? nameOfFile(path, content, this.names) : undefined;
        return name && namedContent(name, content as string);
      },
    };
  }

  private rows(columns: readonly string[], firstRow: number): Naming | undefined {
    if (!columns.some((column) => this.names.of(column) || VALUE_KEY.test(column))) return undefined;
    // `[["password", "…"], ["user", "…"]]` is as likely a list of pairs.
    const surroundings =
      firstRow === 1 && columns.length === 2 && (this.names.of(columns[0] ?? "") || columns.join("").includes(" "))
        ? "prose"
        : undefined;
    const ofRow = (row: Json): Naming => {
      if (!Array.isArray(row))
        return { below: (step, cells) => (ROW_WRAPPER.test(`${step}`) ? ofRow(cells) : undefined) };
      const record = Object.fromEntries(row.map((cell, index) => [columns[index] ?? "", cell]));
      return {
        below: (index) => {
          const column = this.member(record, columns[index as number] ?? "", undefined);
          const cell = column?.name && named(column.name, { surroundings: surroundings ?? column.surroundings });
          return (
            cell && { ...cell, below: (step, value) => (CELL_WRAPPER.test(`${step}`) ? cell : cell.below(step, value)) }
          );
        },
      };
    };
    return { below: (index, row) => ((index as number) < firstRow ? undefined : ofRow(row)) };
  }

  private words(list: readonly Json[], holder: JsonObject | undefined): Naming {
    const words = list.map((word) => (typeof word === "string" ? word : ""));
    const program = [holder?.command, ...words].flat().find((word) => typeof word === "string" && commandsOf(word));
    const passwords = new Map(passwordsIn(commandsOf(`${program}`) ?? [], words).map((found) => [found.word, found]));
    return {
      below: (step) => {
        const found = passwords.get(step as number);
        if (found) return named(found.name, { from: found.from, detector: found.detector });
        const flag = words[(step as number) - 1] ?? "";
        const name = flag.startsWith("--") && !flag.includes("=") ? this.names.of(flag) : undefined;
        return name && named(name, { surroundings: "prose" });
      },
    };
  }

  private byRecord(record: JsonObject, key: string): Naming | undefined {
    if (VALUE_KEY.test(key) || DEFAULT_KEY.test(key)) return this.ofPair(record, key);
    if (CONTENT_KEY.test(key)) {
      const content = record[key];
      const file = FILE_KEYS.map((name) => record[name]).find((path) => typeof path === "string");
      const name = file && typeof content === "string" ? nameOfFile(file, content, this.names) : undefined;
      return name && namedContent(name, content as string);
    }
    if (PRIVATE_IN_JWK.test(key)) return typeof record.kty === "string" ? named(DECLARED) : undefined;
    // Terraform's `random_password`, which older states do not mark as sensitive.
    if (key === "result") return record.bcrypt_hash === undefined ? undefined : named(DECLARED);
    // A parameter of OpenAPI has its default in its schema.
    if (key === "schema") return isObject(record.schema) ? this.ofPair(record, "default") : undefined;
    if (key === "payload")
      return typeof record.name === "string" && GOOGLE_SECRET.test(record.name)
        ? { below: (step) => (step === "data" ? named(DECLARED) : undefined) }
        : undefined;
    if (key === "attributes") return this.ofTerraformState(record.sensitive_attributes);
    if (MIRRORS.has(key)) return mirrored(record[MIRRORS.get(key) as string]);
    // The items of a list from Kubernetes' API have a type but no kind.
    const isSecret =
      record.kind === "Secret" || (typeof record.type === "string" && SECRET_OBJECT_TYPE.test(record.type));
    return isSecret && /data$/i.test(key) ? { below: () => named(DECLARED) } : undefined;
  }

  private ofTerraformState(paths: Json | undefined): Naming | undefined {
    if (!Array.isArray(paths)) return undefined;
    const whole = paths.filter((path) => Array.isArray(path) && path.length === 1);
    const attributes = new Set(whole.map((path) => valueAt(path, 0, "value")));
    return { below: (step) => (attributes.has(step) ? named(DECLARED) : undefined) };
  }

  /** `{"name": "DB_PASSWORD", "value": "…"}`, a value that is flagged as sensitive, and a cookie. */
  private ofPair(record: JsonObject, valueKey: string): Naming | undefined {
    const isDefault = DEFAULT_KEY.test(valueKey);
    let cookieKeys = 0;
    for (const [key, member] of this.membersOf(record)) {
      if (key === valueKey) continue;
      if (member === true && FLAG_KEY.test(key) && FLAGGED_KEY.test(valueKey)) return named(DECLARED);
      if (COOKIE_KEYS.test(key)) cookieKeys++;
      if (typeof member !== "string" || ACCOUNTS_FILE.test(member)) continue;
      if (/^(?:type|format)$/i.test(key) && SECRET_TYPE.test(member))
        return named({ text: "", kind: "password" }, { isDefault });
      // A parameter store names its entries by path.
      const name = NAME_KEY.test(key) ? this.names.of(member.slice(member.lastIndexOf("/") + 1)) : undefined;
      // In a table of options, the default may be a description.
      if (name) return named(name, { surroundings: isDefault ? "prose" : undefined });
      if (/^key_?name$/i.test(key)) return named({ text: "", kind: "token" });
      if (key === "id" && /\.vault\.azure\.net\/secrets\//.test(member)) return named(DECLARED);
    }
    const name = record.name ?? record.Name;
    return typeof name === "string" && cookieKeys >= 2 ? cookie(name) : undefined;
  }

  neighboursIn(record: JsonObject | undefined): Neighbour[] {
    const scalars = record ? this.membersOf(record).filter(([, value]) => typeof value !== "object") : [];
    return scalars.map(([key, value]) => [key, String(value)]);
  }

  private membersOf(record: JsonObject): [string, Json][] {
    const known = this.listed?.get(record);
    if (known) return known;
    const members = Object.entries(record) as [string, Json][];
    if (members.length > MAX_KEYS_READ) {
      members.length = MAX_KEYS_READ;
      this.listed ??= new Map();
      this.listed.set(record, members);
    }
    return members;
  }
}
