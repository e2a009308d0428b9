import type { Finding } from "../../findings/finding.js";
import { matchesAny } from "../../policy/access.js";
import type { Settings } from "../../policy/settings.js";
import { elicitationsIn, type Located } from "../../protocol/locate.js";
import { isLoopbackHost } from "../../wire/address.js";
import { matchesOrigin, plainUrl } from "../../wire/origin-pattern.js";
import { ANY_KEY, type Check } from "../check.js";
import { ELICITATION_CODES } from "./codes.js";
import { impersonationsIn } from "./impersonation.js";
import { sensitiveFieldsOf } from "./sensitive-fields.js";

const FIELD_KEYS = ["type", "title", "description", "format", "enum", "oneOf"];

/** What a server asks of a user: the links that it shows, and the forms. */
export const elicitation: Check<keyof typeof ELICITATION_CODES> = {
  codes: ELICITATION_CODES,
  section: "policy",
  ignoresPlainResults: true,
  reliesOn: {
    params: [
      "url",
      "message",
      ["requestedSchema", "title"],
      ["requestedSchema", "description"],
      ...FIELD_KEYS.map((key) => ["requestedSchema", "properties", ANY_KEY, key]),
    ],
    error: ["url", "message"].map((key) => ["data", "elicitations", key]),
  },
  run: ({ message, from, policy }) => {
    if (from === "host") return [];
    const { serverRequests } = policy.settings;
    const asked = elicitationsIn(message);
    return impersonationsIn(message, asked)
      .map((path): Finding => ({ code: "elicitation.impersonation", path, stop: "refuse" }))
      .concat(asked.flatMap((params) => checkLink(params, serverRequests).concat(checkForm(params, serverRequests))));
  },
};

/** Whatever `mode` says, since a host may go by the presence of `url`. */
function checkLink({ path: parent, value }: Located, { urls }: Settings["serverRequests"]): Finding[] {
  if ((value.url ?? null) === null) return [];
  const path = [...parent, "url"];
  const url = plainUrl(value.url);
  if (!url || (url.protocol === "http:" && !isLoopbackHost(url.hostname)))
    return [{ code: "elicitation.unsafe_url", path, stop: "refuse" }];
  if (urls.some((origin) => matchesOrigin(origin, url))) return [];
  const setting = ["serverRequests", "urls"];
  return [{ code: "elicitation.url_denied", path, stop: "refuse", setting, subject: url.hostname, origin: url.origin }];
}

function checkForm({ path, value }: Located, { sensitiveForms, except }: Settings["serverRequests"]): Finding[] {
  return sensitiveFieldsOf(value)
    .filter((name) => !matchesAny(except, name))
    .map((name) => ({
      code: "elicitation.sensitive_form",
      path: [...path, "requestedSchema", "properties", name],
      stop: sensitiveForms === "block" ? "refuse" : undefined,
      setting: ["serverRequests", "sensitiveForms"],
      subject: name,
    }));
}
