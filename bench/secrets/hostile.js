// Shows that the secrets check takes linear time on text made to slow it. Exits with 1 if any case does not.
import { FORMATS } from "../../dist/checks/secrets/formats/index.js";
import { checkSecrets } from "../../dist/checks/secrets/index.js";
import { asText, cpuTime, inspectionOf, policyOf } from "./inspect.js";

const LARGE = 2 ** 20;
const SMALL = LARGE / 4;
/** Four times the text takes four times as long in linear time, and sixteen in quadratic. */
const MAX_GROWTH = 9;
/** Below this, the ratio is noise. */
const MIN_MICROSECONDS = 30_000;

const base64 = (text) => Buffer.from(text).toString("base64");
const repeated =
  (unit, lead = "") =>
  (size) =>
    asText(lead + unit.repeat(size / unit.length));
const numbered = (make) => (size) => Array.from({ length: size / make(1e6).length }, (_, index) => make(1e6 + index));
const lines = (make) => (size) => asText(numbered(make)(size).join(""));
const BEGIN = ["-----BEGIN", "PRIVATE KEY-----"].join(" ");
const token = (number) => `ghp_${String(number).padEnd(36, "aB3")}`;

const UNITS = [
  ...[
    '"',
    "'",
    "\\",
    '\\"',
    '"\\n',
    "\\u0061",
    "%",
    "%41",
    "%2525 ",
    "{",
    '{"',
    "[1",
    '["a",',
    " ",
    "\n",
    "a",
    "A",
    "1",
    "1 ",
    "@",
    "a@a.",
    "+1 ",
  ],
  ...[
    "-----BEGIN",
    BEGIN,
    `${BEGIN}\nabcd\n`,
    "Private-Lines: 1 ",
    "eyJ",
    "eyJhbGci.",
    "QUFB",
    "QUFB/",
    "__REDACTED_",
    "://",
    "://a:b",
    "://a:@",
    "?sig=",
    "https://a?sig=1&token=",
  ],
  ...[
    "password",
    "password=",
    "password: ",
    'password="',
    "password='\\",
    '"password":[',
    '"password":["a",',
    "password: |\n ",
    "<password>",
    "--password ",
    "key",
    "token=(",
    "name: password\n",
    '"name":"password",',
    '"password":{',
    '"pin":[',
    "a=b;password=",
    "password:\n - ",
    ',"PASSWORD=',
    "password='a'",
    'password="""a',
    "<password ",
  ],
  ...[
    "Authorization: ",
    "Authorization: Digest a=",
    "Cookie: a=b; ",
    "cookie='a=b;",
    "Bearer ",
    "Bearer+",
    "curl -u ",
    "\npassword=a ",
  ],
  ...[
    "id,password\n",
    'a,password\n"',
    "| salary | password |\n",
    "salary  password\n",
    "('password', 'salary')\n",
    "<tr><th>password</th>",
    "salary: [",
    "salary:\n ",
    "- ",
    "{'salary': '",
    '"columns":["password"],"rows":[[',
    "kind: Secret\ndata:\n",
    "CREATE TABLE a (password text, ",
    "INSERT INTO a (password) VALUES ('",
    "COPY a (password) FROM stdin;\n",
    "-[ RECORD 1 ]\npassword | a\n",
    "mysql docker login -p ",
    "--password [default ",
    'textbox "password" ',
    "identified by ",
    "a:1234:a:",
    "@tcp(",
    "-----END PRIVATE KEY-----\n",
    "\x1b[0m",
    "&quot;",
    "(1) ",
    "phone 1234567 ",
    "password: «",
    "password: <b><b>",
    "password for a b ",
    "the password:\n \n",
    "headers:\n    # a\n",
    "id password\n-- --\n",
    "┌─password─┬",
    "a[2]{id,password}:\n",
    "password = a.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0% \n",
    ' value="a" type="password"',
    '"cookies":{"a":',
    `token=${"abcdefgh".repeat(12)}1aA9 `,
    `token=${"ABCDEFGH".repeat(12)}1aA9 `,
  ],
];
const prefixes = FORMATS.flatMap((format) => format.prefixes);
const CASES = {
  ...Object.fromEntries(UNITS.map((unit) => [JSON.stringify(unit), repeated(unit)])),
  "near misses of every format": repeated(prefixes.map((prefix) => `${prefix}aB3dE5gH7j `).join("")),
  "every prefix, unparted": repeated(prefixes.join("")),
  "nearby records": repeated("f({\n  key: token,\n  value: a,\n});\n\n"),
  "nearby cells": repeated("  pass\n\n"),
  "nearby cells after open quotes": repeated(',"\n\n  pass\n'),
  "nearby cookies": repeated("value: a\n  domain: b\n"),
  "lists of columns": repeated("columns: [a, (b)]\n"),
  "lists of columns that never close": repeated("columns: ["),
  "lists of columns in YAML": repeated("columns:\n- a\n"),
  "lists of columns with no item": repeated("# keys:\n"),
  "one endless token": repeated("aB3", "ghp_"),
  "one endless key": repeated(`${"aB3/".repeat(16)}\n`, `${BEGIN}\n`),
  "one endless password": repeated("aB3 ", '"password":"'),
  "a block of block scalars": repeated(" password= |\n", "password: |\n"),
  "different tokens": lines((number) => `${token(number)} `),
  "different passwords": lines((number) => `PASSWORD=pw${number}\n`),
  "passwords with one long start": lines((number) => `PASSWORD=${"a1".repeat(80)}${number}\n`),
  "tokens in base64": (size) => asText(base64(numbered((number) => `${token(number)} `)(size).join(""))),
  "tokens as keys": (size) => ({ structuredContent: Object.fromEntries(numbered(token)(size).map((key) => [key, 1])) }),
  "fields in rows": (size) => ({
    structuredContent: numbered((number) => `pay ${number} each month`)(size).map((salary) => ({ salary })),
  }),
  "fields in text": lines((number) => `{"salary":${number}}\n`),
};

const POLICIES = {
  baseline: policyOf("{}"),
  everything: policyOf(`secrets:
  presignedUrls: mask
  keys: [pin]
  pii: [email, phone, card, iban, us-ssn, kr-rrn]
  patterns: [{ id: nested, regex: "(a+)+b" }]
  fields: [{ paths: ["/**/salary"] }]
  except: [{ paths: ["/**/sample"] }]`),
};

function measure(make, size, policy) {
  const inspection = inspectionOf(make(size), policy, ["open-sesame-4821"]);
  return Math.min(...[1, 2].map(() => cpuTime(() => checkSecrets(inspection))));
}

for (const [label, policy] of Object.entries(POLICIES)) {
  const results = Object.entries(CASES)
    .filter(([name]) => `${label} ${name}`.includes(process.argv[2] ?? ""))
    .map(([name, make]) => {
      const [small, large] = [SMALL, LARGE].map((size) => measure(make, size, policy));
      return { name, large, growth: large / small };
    })
    .sort((a, b) => b.large - a.large);
  const tooSteep = results.filter(({ large, growth }) => large > MIN_MICROSECONDS && growth > MAX_GROWTH);
  const median = Math.round((results[results.length >> 1]?.large ?? 0) / 1000);
  console.log(
    `\n${label}: ${results.length} cases, median ${median} ms a MiB, ${tooSteep.length} worse than linear. The slowest:\n`,
  );
  console.log("| Text | CPU ms for 1 MiB | Times that for 256 KiB |\n| --- | ---: | ---: |");
  for (const { name, large, growth } of new Set([...results.slice(0, 5), ...tooSteep])) {
    console.log(`| ${name} | ${Math.round(large / 1000)} | ${growth.toFixed(1)} |`);
  }
  if (tooSteep.length > 0) process.exitCode = 1;
}
