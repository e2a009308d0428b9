import type { Finding } from "../../findings/finding.js";
import type { Pin, PinKind } from "../../policy/loading/lock-file.js";
import { perPolicy } from "../../policy/policy.js";
import { DEFINITION_LISTS } from "../../protocol/table.js";
import { type JsonObject, type JsonPath, objectAt } from "../../wire/json.js";
import { canonicalUri } from "../../wire/uri.js";
import { type App, appsIn, appUriOf, isDocument, mayHideApp, withheldBlock } from "../apps/find-apps.js";
import { type Check, type CheckFunction, type CheckResult, combine, type Inspection } from "../check.js";
import { definitionsOf, entriesIn, instructionsIn, type Listed, requestedIn } from "../definitions.js";
import { documentPin, listingPin } from "./app-pins.js";
import { checkSkillPins } from "./check-skills.js";
import { PIN_CODES, type PinCode } from "./codes.js";
import { fingerprint } from "./fingerprint.js";

type Pinned = Record<
  Exclude<PinKind, "skills" | "skillFiles">,
  { names: ReadonlySet<string>; hashes: ReadonlySet<string> }
>;

/** A policy that says `locked` and has no lock pins nothing, and so lets nothing through. */
const pinnedBy = perPolicy(({ lock }): Pinned => {
  const index = (pins: readonly Pin[] = []): Pinned["tools"] => ({
    names: new Set(pins.map(({ name }) => name)),
    hashes: new Set(pins.map(({ sha256 }) => sha256)),
  });
  return {
    instructions: index(lock?.instructions),
    tools: index(lock?.tools),
    prompts: index(lock?.prompts),
    apps: index(lock?.apps),
    appListings: index(lock?.appListings),
  };
});

export const checkPins: CheckFunction = (inspection) => {
  if (inspection.policy.settings.pins === "off") return [];
  const pinned = pinnedBy(inspection.policy);
  if (inspection.from === "host") return checkUse(inspection, pinned);
  if (mayHideApp(inspection)) return "tools";
  const onApps = appsIn(inspection).flatMap((app) => checkApp(app, inspection, pinned));
  return combine([checkDefinitions(inspection, pinned), onApps, checkSkillPins(inspection)]);
};

/** `pins: locked`: only what the lock file holds gets through. */
export const pins: Check<PinCode> = {
  codes: PIN_CODES,
  section: "policy",
  ignoresPlainResults: true,
  reliesOn: {},
  run: checkPins,
};

function checkUse(inspection: Inspection, pinned: Pinned): CheckResult {
  const requested = requestedIn(inspection.message);
  if (requested === undefined) return [];
  const { list, name, path } = requested;
  const definitions = definitionsOf(requested, inspection);
  if (typeof definitions === "string") return definitions;
  // With two definitions under one name, the server decides which one runs, so both have to be pinned.
  if (definitions.length > 0 && definitions.every((text) => pinned[list].hashes.has(fingerprint(text)))) return [];
  const code = definitions.length === 0 ? "pin.not_listed" : driftCode(list, name, pinned);
  return [{ ...drift(code, path, name), stop: "refuse" }];
}

function checkDefinitions({ message }: Inspection, pinned: Pinned): Finding[] {
  const findings: Finding[] = [];
  const withhold = (code: PinCode, { path, name }: Listed): void => {
    findings.push({ ...drift(code, path, name), edits: [{ op: "remove", path }] });
  };
  for (const { key, kind: list } of DEFINITION_LISTS) {
    // The lock file pins a resource only if it is an app or a skill, and pins no event type.
    if (list === "resources" || list === undefined) continue;
    const entries = entriesIn(message, key);
    const drifted = new Set(
      entries.filter(({ text }) => !pinned[list].hashes.has(fingerprint(text))).map(({ name }) => name),
    );
    for (const entry of entries) if (drifted.has(entry.name)) withhold(driftCode(list, entry.name, pinned), entry);
  }
  const instructions = instructionsIn(message);
  if (instructions && instructions.value !== "" && !pinned.instructions.hashes.has(fingerprint(instructions.text))) {
    withhold("pin.instructions_changed", instructions);
  }
  return findings;
}

function checkApp(app: App, { known }: Inspection, pinned: Pinned): Finding[] {
  const uri = appUriOf(app);
  const wasPinned = pinned.apps.names.has(uri) || pinned.appListings.names.has(uri);
  const finding = drift(wasPinned ? "pin.app_changed" : "pin.app_new", app.path, uri);
  const isListingPinned = (meta: JsonObject | undefined): boolean => {
    const pin = listingPin(uri, meta);
    return pin === undefined || pinned.appListings.hashes.has(pin.sha256);
  };
  if (app.role === "listed") {
    return isListingPinned(objectAt(app.value, "_meta"))
      ? []
      : [{ ...finding, edits: [{ op: "remove", path: app.path }] }];
  }
  // An image or data file at a ui:// URI is not an app and needs no pin, unless an app was pinned at that URI.
  if (app.role === "linked" || !(isDocument(app) || pinned.apps.names.has(uri))) return [];
  const isCurrent = pinned.apps.hashes.has(documentPin(app).sha256);
  if (isCurrent && isListingPinned(known.listings.get(canonicalUri(uri)))) return [];
  if (app.block === undefined) return [{ ...finding, stop: "refuse" }];
  return [{ ...finding, edits: [{ op: "set", path: app.block.path, value: withheldBlock(finding.code) }] }];
}

function driftCode(list: "tools" | "prompts", name: string, pinned: Pinned): PinCode {
  return `pin.${list === "tools" ? "tool" : "prompt"}_${pinned[list].names.has(name) ? "changed" : "new"}`;
}

function drift(code: PinCode, path: JsonPath, subject: string): Finding {
  return { code, path, subject, setting: ["pins"] };
}
