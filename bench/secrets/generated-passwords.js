// How many passwords of a generator are left in the text, whole or in part, in each layout.
import { maskText } from "../../dist/checks/secrets/index.js";
import { seeded } from "../dist/support/content.js";

const PASSWORDS = 3000;
/** A password counts as left if so many of its first or last characters are. */
const PART = 5;
const ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const SIGNS = { "No signs": "", "8 signs": "!@#$%^&*", "28 signs": "!#$%&()*+,-./:;<=>?@[]^_{|}~" };
const LAYOUTS = {
  JSON: (password) => JSON.stringify({ user: "app", password }),
  ".env": (password) => `HOST=db\nDB_PASSWORD=${password}\nPORT=5432\n`,
  YAML: (password) => `db:\n  user: app\n  password: ${password}\n  port: 5432\n`,
  INI: (password) => `[db]\nuser = app\npassword = ${password}\n`,
  Code: (password) => `const user = load();\nconst password = "${password}";\nconnect(user, password);\n`,
  Prose: (password) => `The new password is ${password} and it expires soon.`,
};

const random = seeded(2027);

function percentLeft(layout, alphabet, length) {
  let left = 0;
  for (let count = 0; count < PASSWORDS; count++) {
    const password = Array.from({ length }, () => alphabet[random(alphabet.length)]).join("");
    const masked = maskText(layout(password), {});
    if (masked.includes(password.slice(0, PART)) || masked.includes(password.slice(-PART))) left++;
  }
  return `${((100 * left) / PASSWORDS).toFixed(1)}%`;
}

console.log(`| Characters | ${Object.keys(LAYOUTS).join(" | ")} |`);
for (const length of [10, 16]) {
  for (const [name, signs] of Object.entries(SIGNS)) {
    const cells = Object.values(LAYOUTS).map((layout) => percentLeft(layout, ALPHANUMERIC + signs, length));
    console.log(`| ${length}, ${name.toLowerCase()} | ${cells.join(" | ")} |`);
  }
}
