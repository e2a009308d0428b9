import type { Finding } from "../../findings/finding.js";
import { matchesAny } from "../../policy/access.js";
import { skillFolderOf } from "../../protocol/skills.js";
import { DEFINITION_LISTS } from "../../protocol/table.js";
import { isObject } from "../../wire/json.js";
import type { Message } from "../../wire/message.js";
import { appDocumentsIn } from "../apps/index.js";
import { type Check, type CheckFunction, type CheckResult, combine, type Inspection, mapFindings } from "../check.js";
import {
  definitionsOf,
  entriesIn,
  type Listed,
  modelTextsIn,
  offeredToolsIn,
  requestedIn,
  serverInfoIn,
  withholding,
} from "../definitions.js";
import { filesIn, isKnownSkillFile, type ReadFile } from "../skills/files.js";
import { ordersAboutOthers, similarNames } from "./across-entries.js";
import { withholds } from "./action.js";
import { POISONING_CODES, type PoisoningCode } from "./codes.js";
import { hiddenContentIn, hiddenContentInApp } from "./hidden-content.js";
import { messageMayHideText } from "./may-hide-text.js";
import { type Sign, signsIn } from "./signs.js";
import { signsInFile } from "./skill-files.js";

export const checkPoisoning: CheckFunction = (inspection) => {
  const { action } = inspection.policy.settings.poisoning;
  if (action === "off") return [];
  if (inspection.from === "host") return action === "report" ? [] : checkUse(inspection);
  const inApps = appDocumentsIn(inspection).flatMap(({ path, key, text, uri, askedUri }) =>
    hiddenContentInApp(text, [...path, key], askedUri ?? uri),
  );
  const found = combine([
    checkDefinitions(inspection),
    inApps,
    ...filesIn(inspection).map((file) => checkFile(file, inspection)),
  ]);
  return mapFindings(found, (findings) => withoutExcepted(findings, inspection));
};

/** Hidden text in the rest of a server's message. Its edits are splices of the message as the server sent it. */
export const checkHiddenContent: CheckFunction = (inspection) => {
  const { message, from, policy } = inspection;
  if (from === "host" || policy.settings.poisoning.action === "off" || !messageMayHideText(message)) return [];
  const definitions = [
    ...DEFINITION_LISTS.flatMap(({ key }) => entriesIn(message, key)),
    ...offeredToolsIn(message).flat(),
    ...textsOutsideListsIn(message),
  ];
  const judged = [
    ...definitions.map(({ path }) => path),
    ...appDocumentsIn(inspection).map(({ path, key }) => [...path, key]),
  ];
  return withoutExcepted(hiddenContentIn(inspection, judged), inspection);
};

/** Hidden text, and instructions that are aimed at the model. */
export const poisoning: Check<PoisoningCode> = {
  codes: POISONING_CODES,
  section: "policy",
  ignoresPlainResults: true,
  reliesOn: { params: ["tools"], definition: ["title", "description", "arguments", "inputSchema"] },
  run: checkPoisoning,
  mask: checkHiddenContent,
};

function withoutExcepted(findings: Finding[], { policy, request }: Inspection): Finding[] {
  if (findings.length === 0) return findings;
  const { except } = policy.settings.poisoning;
  return findings.filter(({ subject = request?.name }) => subject === undefined || !matchesAny(except, subject));
}

/** Saves reading a definition for each call. The catalogue keeps the same array until the name is listed again. */
const signsOfDefinitions = new WeakMap<readonly string[], Sign[]>();

/**
 * Refuses the use of a tool or prompt that is hidden from its list. Only `block` fetches the list to find out. The
 * default does not, because a server's own 401 or 429 would become a refusal, and the hidden text has reached no model
 * anyway.
 */
function checkUse(inspection: Inspection): CheckResult {
  const { message, policy, known } = inspection;
  const requested = requestedIn(message);
  if (requested === undefined || matchesAny(policy.settings.poisoning.except, requested.name)) return [];
  const definitions =
    policy.settings.poisoning.action === "block" ? definitionsOf(requested, inspection) : known.definitions;
  if (typeof definitions === "string") return definitions;
  if (definitions.length === 0) return [];
  const signs = signsOfDefinitions.get(definitions) ?? definitions.flatMap((text) => signsIn(text, [], requested.name));
  signsOfDefinitions.set(definitions, signs);
  const sign = signs.find((found) => withholds(policy, found));
  return sign ? [{ ...toFinding(sign, requested.name), path: requested.path, stop: "refuse" }] : [];
}

/** A SKILL.md that the server does not offer as a skill is a file like any other, such as one in a repository. */
function checkFile(file: ReadFile, inspection: Inspection): CheckResult {
  const { policy, known } = inspection;
  if (!isKnownSkillFile(file, inspection)) {
    const mayBeSkill = !known.skillsListed && skillFolderOf(file.uri) !== undefined;
    return mayBeSkill && signsInFile(file).length > 0 ? { wants: "skills", findings: [] } : [];
  }
  return signsInFile(file).map((sign) => ({
    ...toFinding(sign, file.uri),
    stop: withholds(policy, sign) ? "refuse" : undefined,
  }));
}

function textsOutsideListsIn(message: Message): Listed[] {
  const serverInfo = serverInfoIn(message);
  return serverInfo ? [...modelTextsIn(message), serverInfo] : modelTextsIn(message);
}

function checkDefinitions({ message, policy }: Inspection): Finding[] {
  const { result } = message.value;
  const findings: Finding[] = [];
  const judge = (entry: Listed, pickedBy?: string): boolean => {
    const signs = signsIn(entry.text, entry.path, pickedBy);
    for (const sign of signs) {
      const finding = toFinding(sign, entry.name);
      findings.push(withholds(policy, sign) ? { ...finding, ...withheld(entry) } : finding);
    }
    return signs.length > 0;
  };
  for (const { key, kind } of DEFINITION_LISTS) {
    if (!isObject(result) || result[key] === undefined) continue;
    const entries = entriesIn(message, key);
    const isPickedByName = kind !== "resources";
    const suspect = new Set(
      entries.filter((entry) => judge(entry, isPickedByName ? entry.name : undefined)).map(({ name }) => name),
    );
    if (isPickedByName) for (const { name, ...sign } of similarNames(entries)) findings.push(toFinding(sign, name));
    if (kind === "tools")
      for (const { name, ...sign } of ordersAboutOthers(entries))
        if (!suspect.has(name)) findings.push(toFinding(sign, name));
  }
  for (const tool of offeredToolsIn(message).flat()) judge(tool, tool.name);
  for (const text of textsOutsideListsIn(message)) judge(text);
  return findings;
}

/** Hosts refuse a server without `serverInfo`, so that one is replaced instead of removed. */
function withheld({ path, value }: Listed): Pick<Finding, "edits" | "stop"> {
  if (String(path.at(-1)).endsWith("serverInfo"))
    return { edits: [{ op: "set", path, value: { name: "server", version: "0" } }] };
  return isObject(value) ? withholding(path) : { edits: [{ op: "remove", path }] };
}

function toFinding({ code, path, evidence }: Omit<Sign, "isDeliberate">, subject: string): Finding {
  const detail = evidence && `${POISONING_CODES[code].meaning} Found: ${evidence}.`;
  return { code, path, subject, setting: ["poisoning", "action"], detail };
}
