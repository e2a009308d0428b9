import type { Finding } from "../../findings/finding.js";
import { layersOf } from "../../policy/enforcement.js";
import { type Policy, perPolicy } from "../../policy/policy.js";
import type { SecretAction } from "../../policy/settings.js";
import { type JsonPath, toPointer } from "../../wire/json.js";
import type { Inspection } from "../check.js";
import { withholds } from "../poisoning/action.js";
import { holds, privateResults } from "./conditions.js";
import { Copies } from "./copies.js";
import { credentialFinder } from "./credentials.js";
import { withoutExcepted } from "./exceptions.js";
import { FieldSearch, fieldsFor, isDistinctive } from "./fields.js";
import { findWrittenMasks, WRITTEN_MASK } from "./find/written-masks.js";
import type { Hit } from "./hit.js";
import { TooTangled } from "./json-in-text.js";
import { withoutLinkTokens } from "./links.js";
import { FIELD } from "./mask.js";
import { NamedValues } from "./named-values.js";
import { echoFinders } from "./restore/echoes.js";
import { adviceOnMasks, withoutRestored } from "./restore/guard.js";
import type { MaskEdit } from "./restore/tags.js";
import { type Exception, NO_SEARCH, rulesOf, withFinder } from "./rules.js";
import { type Search, UPSTREAM_CREDENTIAL } from "./scan-text.js";
import type { Scope, Sighting } from "./spot.js";
import { type RootVisitor, type WalkOptions, walkMessage } from "./walk.js";

export function checkSecrets(inspection: Inspection): Finding[] {
  try {
    return findSecrets(inspection);
  } catch (error) {
    if (error instanceof TooTangled) return [{ code: "secret.paths_undecidable", path: [], stop: "refuse" }];
    throw error;
  }
}

const earlierSearches = perPolicy((policy) =>
  layersOf(policy)
    .slice(0, -1)
    .map((layer) => rulesOf(layer).search),
);

function findSecrets(inspection: Inspection): Finding[] {
  const { message, from, policy, request } = inspection;
  const action = policy.settings.secrets[from === "server" ? "results" : "arguments"];
  const rules = rulesOf(policy);
  const scope: Scope = {
    tool: request?.method === "tools/call" ? request.name : undefined,
    uri: request?.method === "resources/read" ? request.name : undefined,
    rootDepth: undefined,
  };
  const options = searchesFor(inspection, action === "off" ? NO_SEARCH : rules.search);
  options.ofEarlierLayers = earlierSearches(policy);
  options.file = request?.file;
  const exceptions = rules.exceptions.filter(({ when }) => holds(when, inspection));

  // A rule that names a field of a result says itself what is done with it.
  const fieldAction = from === "server" ? "redact" : action;
  const applying = fieldsFor(rules, inspection, scope.tool);
  const fields =
    applying.length > 0 && fieldAction !== "off"
      ? new FieldSearch(applying, exceptions, fieldAction, inspection)
      : undefined;
  if (!fields && !options.search.builtIn && options.search.finders.length === 0) return [];

  let sightings = sightingsIn(inspection, scope, options, exceptions, fields);
  const findings = fields ? fields.findings.concat(from === "server" ? fields.missing() : []) : [];
  if (sightings.length === 0 && !fields?.hasMatch) return findings;
  if (from === "server") sightings = withoutLinkTokens(sightings, message);

  if (sightings.length > 0 || fields?.hasMatch) findings.push(...privateResults(inspection));
  const settings = new Map<string, JsonPath | undefined>();
  const settingFor = (detector: string): JsonPath | undefined =>
    settings.get(detector) ?? settings.set(detector, settingOf(detector, inspection)).get(detector);
  // Each is let go of once it has its findings, so that a large table does not hold both at once.
  const left = withoutExcepted(sightings, exceptions).reverse();
  for (let sighting = left.pop(); sighting; sighting = left.pop()) {
    const { path, isPage } = sighting;
    const subject = subjectOf(sighting, scope);
    const secrets = sighting.hits.filter((hit) => !isPublic(hit, isPage, policy) && !fields?.isOtherField(path, hit));
    for (const [detector] of isPage ? byDetector(sighting.hits.filter(({ publishable }) => publishable)) : []) {
      findings.push({ code: "secret.publishable", path, detector, subject });
    }
    for (const [detector, hits] of byDetector(secrets)) {
      const finding = findingFor(sighting, detector, hits, detector === FIELD ? fieldAction : action, fields);
      if (detector === WRITTEN_MASK) finding.detail = adviceOnMasks(policy);
      finding.setting = settingFor(detector);
      finding.subject = subject;
      findings.push(finding);
    }
  }
  return findings;
}

/** Walks the message, and again if there are copies to look for. */
function sightingsIn(
  inspection: Inspection,
  scope: Scope,
  options: WalkOptions,
  exceptions: readonly Exception[],
  fields: FieldSearch | undefined,
): Sighting[] {
  const namedValues = new NamedValues();
  const walk = (how: WalkOptions, roots?: RootVisitor): Sighting[] =>
    withoutRestored(walkMessage(inspection.message, scope, how, roots, namedValues), inspection);
  const first = walk(options, fields);
  if (first.length === 0 && !fields?.hasMatch) return first;
  const again = searchForCopies(options, withoutExcepted(first, exceptions), fields);
  if (!again) return first;
  // A table can have a sighting in each of 100,000 rows, and the second walk finds them all again.
  first.length = 0;
  return walk(again);
}

const publicValuesOf = perPolicy(({ settings }) => new Set(settings.secrets.public));

function isPublic({ publishable, secret }: Hit, isPage: boolean | undefined, policy: Policy): boolean {
  return publishable === "anywhere" || (publishable === "page" && isPage) || publicValuesOf(policy).has(secret);
}

function searchesFor({ message, from, policy, credentials, restoredValues }: Inspection, search: Search): WalkOptions {
  const inWords: Search = { builtIn: search.builtIn, finders: NO_SEARCH.finders };
  if (from === "server") {
    const finder = credentialFinder(credentials);
    return {
      search: withFinder(search, finder, ...(search === NO_SEARCH ? [] : echoFinders(restoredValues))),
      inWords: withFinder(inWords, finder),
      inOpaque: withFinder(NO_SEARCH, finder),
    };
  }
  const isGuarded = message.method === "tools/call" && mayMask(policy);
  return { search: isGuarded ? withFinder(search, findWrittenMasks) : search, inWords, inOpaque: NO_SEARCH };
}

/** Whether a host can have been given a mask, or the mark for hidden text. */
function mayMask(policy: Policy): boolean {
  const { secrets } = policy.settings;
  return (
    secrets.results !== "off" ||
    secrets.arguments !== "off" ||
    secrets.fields.length > 0 ||
    withholds(policy, { isDeliberate: true })
  );
}

/** The second walk, if some value was known only by its name or its path. */
function searchForCopies(
  first: WalkOptions,
  sightings: Sighting[],
  fields: FieldSearch | undefined,
): WalkOptions | undefined {
  const copies = new Copies();
  for (const value of fields?.values ?? []) copies.values.set(value, FIELD);
  for (const { hits } of sightings) copies.add(hits);
  if (copies.isEmpty) return undefined;
  const search = withFinder(first.search, ...copies.finders());
  if (!fields || fields.matchedRoots.size === 0) return { ...first, search };
  // Where paths could tell the columns apart, a salary of 1200 is no reason to mask an id of 1200.
  const distinctive = copies.finders((value, detector) => detector !== FIELD || isDistinctive(value));
  const inMatched = withFinder(first.search, ...distinctive);
  const searchBelow = (root: JsonPath): Search | undefined =>
    fields.matchedRoots.has(toPointer(root)) ? inMatched : undefined;
  return { ...first, search, searchBelow };
}

function byDetector(hits: readonly Hit[]): Iterable<[detector: string, hits: Hit[]]> {
  const [only] = hits;
  if (only && hits.length === 1) return [[only.detector, [only]]];
  const groups = new Map<string, Hit[]>();
  for (const hit of hits) {
    const group = groups.get(hit.detector);
    if (group) group.push(hit);
    else groups.set(hit.detector, [hit]);
  }
  return groups;
}

function findingFor(
  { path, editsFor }: Sighting,
  detector: string,
  hits: Hit[],
  action: SecretAction,
  fields: FieldSearch | undefined,
): Finding {
  if (editsFor === undefined) return { code: "secret.credential_in_state", path, detector, stop: "refuse" };
  if (detector === WRITTEN_MASK) return { code: "secret.mask_written", path, detector, stop: "refuse" };
  const edits = (): MaskEdit[] =>
    editsFor(hits, path).map((edit: MaskEdit, index) => {
      const { secret, handle, isCopy } = hits[index] as Hit;
      const isRestorable = detector !== UPSTREAM_CREDENTIAL && detector !== FIELD && !fields?.values.has(secret);
      edit.withheld = { secret, handle, isCopy, isRestorable };
      return edit;
    });
  if (detector === UPSTREAM_CREDENTIAL) return { code: "secret.credential_echoed", path, detector, edits: edits() };
  if (action === "report") return { code: "secret.reported", path, detector };
  if (action === "block")
    return { code: "secret.blocked", path, detector, stop: "refuse", detail: `It holds a secret (${detector}).` };
  return {
    code: detector === FIELD ? "secret.field_masked" : "secret.redacted",
    path,
    detector,
    edits: edits(),
  };
}

/** The line of policy behind a finding: the pattern or the kind of personal data, or else the action. */
function settingOf(detector: string, { policy, from }: Inspection): JsonPath | undefined {
  if (detector === UPSTREAM_CREDENTIAL || detector === WRITTEN_MASK || detector === FIELD) return undefined;
  const { patterns, pii } = policy.settings.secrets;
  const pattern = patterns.findIndex(({ id }) => id === detector);
  if (pattern !== -1) return ["secrets", "patterns", pattern];
  const kind = (pii as readonly unknown[]).indexOf(detector);
  return kind !== -1 ? ["secrets", "pii", kind] : ["secrets", from === "server" ? "results" : "arguments"];
}

/** The entry of a list that a finding is in. A tool's result is known by its request. */
function subjectOf({ tool, uri }: Sighting, ofMessage: Scope): string | undefined {
  return (ofMessage.tool ?? ofMessage.uri) === undefined ? (tool ?? uri) : undefined;
}
