// Values that stand where a secret would, and are none. test/checks/secrets/rule-examples.test.ts runs the examples.

export interface Shape {
  pattern: RegExp;
  matches: readonly string[];
  /** Passwords that come close. */
  misses: readonly string[];
}

const shape = (pattern: RegExp, matches: string[], misses: string[] = []): Shape => ({ pattern, matches, misses });

/** These say where the secret is kept, or are filled in later. */
export const REFERENCES: readonly Shape[] = [
  // A variable of a shell, PHP or Perl.
  shape(
    /^(?:pass:)?\$(?:\(|\{|env:|\d$|[A-Z_][A-Z_\d]*(?:$|\{\{)|[A-Za-z_]+(?:$|[&/$[]|->))|^[\w$/.:&=-]*\$[A-Za-z\d]*_[A-Za-z]{2}[\w$/.:&=-]*$/,
    ["$DB_PASSWORD", "$password", "$(cat key)", "$ZM_Key&$query", "AWS4$AWS_SECRET", "$1", "$user->token"],
    ["$ecret123", "pa$$w0rd", "Xk$9aQ"],
  ),
  // A template's slot.
  shape(
    /[$#%]\{[A-Za-z_$@!# ][^}]*\}|^\$\{|^[#%]\{\w+$|\{\$\w+\}|^\{[{%]|\{\{.*\}\}|<%=|^\{[\w.[\]'"()]*\}$|\{[a-z_]{3,30}\}|\$\([\w ]+\)|^@\w+@$|^__[A-Z_]+__$|^\\\(/,
    ["${DB_PASSWORD}", "#{password}#{pepper}", "{{ vault_password }}", "<%= ENV['KEY'] %>", "{token}", "@SECRET@"],
    ["a{{b9x*(77"],
  ),
  // A parameter of Symfony or cmd, or a slot of printf.
  shape(
    /^%\w+\.[\w.]+%\/|^%(?:[\w.]+%|env\(.*\)%|\(\w+\)s)$|^(?:[\W_]*%(?:\d\$)?[sdvq])+\W*$/,
    ["%env(APP_SECRET)%", "%database_password%", "%kernel.dir%/jwt", "%s", "%s:%s", "%(password)s"],
    ["100%sure"],
  ),
  // An address in a store of secrets, or a value that is already encrypted.
  shape(
    /^(?:arn:|op:\/\/|[a-z]{2,12}:\/\/\w{0,32}:password@|(?:vault|env|file|classpath|ssm|secretref):|ref\+|ENC[[(]|\$ANSIBLE_VAULT|@Microsoft\.KeyVault|projects\/.*\/secrets\/|![A-Za-z]+ )/,
    [
      "arn:aws:secretsmanager:eu-west-1:1:secret:db",
      "op://vault/db/password",
      "ENC[AES256_GCM,data:x]",
      "!Ref Password",
    ],
  ),
  // A path, or a route.
  shape(
    /^(?:~|\.{1,2}|\/[a-z]{2,10}|\/Users|[A-Z]:)[/\\][\w./\\@ :{}-]*$|^\/[a-z][a-z_/-]*$|^[\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|html?|php|py|sh|[cm]?js|ts|p12|jks)$/,
    ["/run/secrets/db", "./key.pem", "C:\\keys\\app", "/reset-password", "certs/server.key"],
    ["/Xk39aZ+q81"],
  ),
  // A relative URL, or a pointer into a document.
  shape(
    /^[\w./-]*(?:\.(?:php|html?|aspx?|jsp|cgi|do)|\/[a-z_-]*)\?[a-z_]+=|^#\/[\w$-]+(?:\/[\w~.-]+)*$/,
    ["edit.php?table=admin", "/account?tab=security", "#/components/schemas/Login"],
    ["what?x=7Kq", "#/Xk9!a"],
  ),
  // The code between two strings that are joined: "password='" + value + "'".
  shape(
    /^\\?["'] ?(?:[.+&~]|\|\||<<) ?[\w$@(].*(?:[.+&~]|\|\||<<) ?[bfru]?\\?["']$/,
    ['" + password + "', '".escape($password)."', "' + content + b'", "' || secret || '"],
    ["'+Xk9a'", ".Xk9a."],
  ),
  // A condition on another setting.
  shape(/^[a-z]+(?:[_.][a-z]+)+={1,2}[a-z]+$/, ["sms_provider=ovh"], ["my_pass=9x"]),
  // The name of a variable that holds a secret, or of a class.
  shape(
    /^[A-Z]{2,12}(?:SECRET|ACCESS|API)KEY$|^(?=[A-Z\d]+_)(?:[A-Z]+\d?_)*(?:PASS(?:WORD|WD)?|PWD?|SECRET|TOKEN|(?:API)?KEY)(?:_[A-Z]+)*$|^(?:[a-z][a-z_]*\.){2,9}[A-Za-z_]+$/,
    ["DB_PASSWORD", "AWS_SECRET_ACCESS_KEY", "accounts.forms.ResetForm"],
    ["TOP_SECRET_2024", "john.doe123"],
  ),
  // A pattern of files, a package's checksum, and a stored secret with its options, as Podman and Docker take it.
  shape(
    /^[\w./-]*\/\*[\w.*/]*$|^sha(?:1|256|384|512)-[\w+/]{20,}={0,2}$|^[\w.=-]+,(?:type|target|src|source)=/,
    ["certs/*", "sha512-abcdefghij0123456789+/==", "db-password,type=env"],
    ["a/*7Kq!"],
  ),
  // A public key of SSH.
  shape(/^(?:ssh-(?:rsa|dss|ed25519)|ecdsa-sha2-nistp\d{3}) AAAA/, ["ssh-ed25519 AAAAC3Nz"]),
  // The header in which a secret is sent.
  shape(/^(?:X|Remote)(?:-[A-Z][A-Za-z]{1,15}){1,4}$|^Authorization$/, ["X-Api-Key", "Remote-User"], ["X-Wing-77"]),
  // A dependency called `cookie` or `x-secret` has a version.
  shape(
    /^(?:[\^~]|[<>]=? ?)?v?\d+\.[\dx]+(?:(?:\.[\dx]+)+(?:$|[-+ ])|$)|^[\^~]\d+$|^(?:workspace|npm|catalog):/,
    ["^9.0.2", "0.7.1", "workspace:*"],
    ["1.2.3abc"],
  ),
];

/** These show that a value is missing or withheld, or say what kind of value belongs there. */
export const PLACEHOLDERS: readonly Shape[] = [
  shape(
    /^[^\p{L}\p{N}]{0,3}$|^(?<any>.)\k<any>{4,}$|^(?<mark>[^\w\s]|x)\k<mark>+$|^x+(?:[-_.:]x+)+$|\*{3}|x{5}|[•●…]|\.\.\.$|^\.\.\.|^\W*(?:redacted|filtered)\W*$|^-{4,5} ?(?:BEGIN|END)/iu,
    ["********", "xxx", "XXX-XXX", "sk-…", "aaaaaaaa", "[FILTERED]", "--"],
    ["열려라"],
  ),
  shape(
    /^<[^!#%^&*]*>$|^<[A-Z_]+$|^\[[A-Za-z _-]*\]$|^\([a-z ]+\)$/,
    ["<your key>", "[password]", "(sensitive value)"],
    ["<Xk9!a>"],
  ),
  shape(
    /^(?:your|insert|enter|replace|example|sample|dummy|fake|placeholder)(?:[-_. ][a-z]+\d?)*$|(?:[-_ ]|goes)here$|^(?:your|replace)[a-z]+$|^(?:change|edit|fix|set)[-_ ]me(?:[-_ ][a-z]+)*$/i,
    ["your-api-key-here", "your-s3-secret", "PASTE_TOKEN_HERE", "example"],
    ["example_123"],
  ),
  shape(
    /^(?:null|nil|none|nan|undefined|true|false|yes|no|on|off|(?:en|dis)abled|n\/a|todo|tbd|empty|unset|set|unused|not[ _-](?:set|used|needed|required)|hidden|masked|required|optional|nullable|hashed|encrypted|confirmed|compat|files|deprecated|\\N)$/i,
    ["null", "Required", "not set", "NOT_USED"],
  ),
  shape(
    /^(?:str|string|text|number|int(?:eger)?|bool|boolean|object|any|unknown|bytes|dict|list|tuple|bytea|never|void|include|omit|same-origin|inherit|write|read|n?(?:var)?char(?:\(\d+\))?|character varying.*)\??$/i,
    ["string", "varchar(255)", "same-origin"],
  ),
  shape(
    /^(?:(?:my|the|some|new|old|user|client|access|refresh|api|auth|id|private|secret)[-_ ]?)?(?:pass(?:word|wd|phrase)?|pwd|secret|token|key)s?:?$/i,
    ["password", "Password:", "my-secret", "apiKey"],
    ["password1"],
  ),
  // A regular expression, an alphabet to draw from, and padding.
  shape(
    /^\^?\(?(?:\[\^|\.[*+]|\\[wdS]|\[[aA0]-[zZf9])|^abcdefghijklmnopqrstuvwxyz(?:[A-Z]{26})?0123456789|^.{0,4}(?<padding>.)\k<padding>{15,}=*$/,
    ["([^,]*)", "[a-z0-9]{32}", "abcdefghijklmnopqrstuvwxyz0123456789!@#", "A0000000000000000000"],
    ["(Xk^9a.2)"],
  ),
  // A command, as in a package's scripts, or a list of validation rules.
  shape(
    /^(?:node|npm|npx|yarn|pnpm|tsx|ts-node|python3?|php|ruby|bash|sh|make|docker|go run) \S|^\S+ (?:\S+ )*--?[a-z]|^(?:required|nullable|sometimes|string)\||^(?:min|max):\d+$/,
    ["node scripts/reset.js", "rotate --all", "required|min:8", "min:8"],
    ["open sesame 42"],
  ),
];

/** Without quotes, these are a program's code. */
export const EXPRESSIONS: readonly Shape[] = [
  // A call, an index, a literal of a struct, or a generic type.
  shape(
    /^[!~*&@-]{0,2}[A-Za-z_$\\][\w$\\]*(?:[?!]?\.[A-Za-z_$#][\w$]*|::\w+|->\w+)*(?:\?\.|!|::)?(?:[([<{].*[)\]}>({[,;?]|[([{]|[([].*[)\]]\.\w+)$/,
    ["prompt()", "os.environ['KEY']", "&corev1.Secret{", "Secret{Name: name}", "Option<String>", "get().value"],
    ["Pa(55)w0rd"],
  ),
  shape(
    /^[!*&@]{0,2}[A-Za-z_$]{1,40}(?:[?!]?\.[A-Za-z_$#]{1,60}|\.\d(?=\.)|::\w+|->\w+)+(?:(?<=\.\d)\.\d)?[!?]?$/,
    ["options.password", "pair.0.key", "Config::SECRET", "$this->token"],
    ["john.doe123"],
  ),
  shape(
    /^(?:[([{/]\s|\]\(|[({[]$|\[\][\w*]|\(.*(?:=>|[({])|\(.*\)$|\{.*\}$|\[.*\]$|<<[-~<]?['"]?[A-Z]+|(?:new|await|async|function|func|typeof|void|require|lambda|yield|match|if|not)\b[ (*])/,
    ["await prompt", "[]byte(name)", "{ a: 1 }", "(a) => {", "<<~TEXT"],
  ),
  // A type, a YAML alias, a pointer, a Ruby symbol or member, a number, or one of Python's empty values.
  shape(
    /^(?:Uint8Array|Buffer|Secret(?:Str|Bytes|String)|KeyLike|KeyObject|CryptoKey|[*&:@]{1,2}[A-Za-z_.-]+|&'\w+ \w+|0x[\da-fA-F]{1,16}|b(?:""|''))$/,
    ["Uint8Array", "*db-password", "&emptyString", ":password", "@password", "0x0002000"],
    ["*Xk9a2b"],
  ),
  // What a package of Go exports, and an operator in minified code.
  shape(/^[a-z]{2,20}\.[A-Z]\w{0,60}[a-z\d][A-Z][a-z]{4,}$/, ["util.I18nError500Message"], ["john.Doe1990"]),
  shape(/^[\w$]+\.[\w$.]+(?:\|\||&&|\?\?)!?[\w$"']/, ["e.ctrlKey||e.metaKey"], ["Xk9||a.b"]),
  shape(/ (?:\|\|?|&&|\?\??|===?|!==?|\+|=>?|as|if|or) /, ["a || b", "value as string", "given or default"]),
];

/** On a line of YAML these may be a password. Anywhere else, without quotes, they are a variable. */
export const VARIABLES: readonly Shape[] = [
  shape(
    /^_*(?:[a-z]+\d{0,4}[A-Z_]|[A-Z]+\d?_|[A-Z][a-z]+\d?[A-Z])[A-Za-z_]*\d?$(?<=(?:[Pp]ass(?:word|phrase)?|PASS(?:WORD)?|[Ss]ecret|SECRET|[Tt]oken|TOKEN|[Kk]ey|KEY)\w*)|^(?:pass(?:word|wd)?|pwd|secret|token|key)_?\d$/,
    ["newPassword", "oauth2_token", "api_key_v2", "password2"],
    ["hunter2", "secret123"],
  ),
  shape(
    /^[!*&@]{0,2}[A-Za-z_$][\w$]{0,40}(?:[?!]?\.[A-Za-z_$#][A-Za-z_$]{0,40}\d{0,5}[A-Za-z_]{0,30}|::\w+|->\w+)+!?$/,
    ["form1.field2", "v1.Secret"],
    ["os.9fk2Lq"],
  ),
];

/** Joins the patterns that have the same flags, since starting a match costs more than most of them do. */
function anyOf(shapes: readonly Shape[]): (value: string) => boolean {
  const patterns = shapes.map(({ pattern }) => pattern);
  const joined = [...new Set(patterns.map(({ flags }) => flags))].map((flags) => {
    const sources = patterns.filter((pattern) => pattern.flags === flags).map(({ source }) => source);
    return new RegExp(sources.join("|"), flags);
  });
  return (value) => joined.some((pattern) => pattern.test(value));
}

export const isStandIn = anyOf([...REFERENCES, ...PLACEHOLDERS]);
export const isExpression = anyOf(EXPRESSIONS);
export const isVariable = anyOf(VARIABLES);
