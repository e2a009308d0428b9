import { type Check, type CheckFunction, type Inspection, mapFindings } from "../checks/check.js";
import { CHECKS, checkAmbiguity } from "../checks/index.js";
import { checkRules } from "../checks/rules/index.js";
import { restoredValuesIn } from "../checks/secrets/restore/echoes.js";
import { stringEdits } from "../checks/secrets/spot.js";
import { type Finding, internalError } from "../findings/finding.js";
import type { Section } from "../policy/enforcement.js";
import { isPlainResult } from "../protocol/plain-result.js";
import type { Edit } from "../wire/edit.js";
import { editedBytes, editedMessage } from "../wire/edit-message.js";
import { type Collected, Collector } from "./collector.js";
import { findingsOn, restore, tag } from "./masking.js";
import { type Pass, passesOf } from "./passes.js";
import type { Verdict } from "./verdict.js";

export type Judged = Collected & Pick<Verdict, "edited" | "memory" | "restored">;

const checks: readonly Check[] = CHECKS;

type Phases = Record<"run" | "mask" | "rewrite" | "rejections", readonly { check: CheckFunction; section: Section }[]>;

function phasesOf(chosen: readonly Check[]): Phases {
  const functionsFor = (phase: keyof Phases, among = chosen): Phases["run"] =>
    among.flatMap(({ [phase]: check, section }) => (check ? { check, section } : []));
  return {
    run: functionsFor("run"),
    mask: functionsFor("mask", checks),
    rewrite: functionsFor("rewrite"),
    rejections: functionsFor("rejections"),
  };
}

const FOR_ANY_MESSAGE = phasesOf(checks);
const FOR_PLAIN_RESULT = phasesOf(checks.filter(({ ignoresPlainResults }) => !ignoresPlainResults));

function phasesFor({ from, message }: Inspection): Phases {
  return from === "server" && isPlainResult(message) ? FOR_PLAIN_RESULT : FOR_ANY_MESSAGE;
}

/** Runs every check under every pass, in the phases that `Check` describes, and applies the edits that take effect. */
export function judge(inspection: Inspection): Judged | "worker" {
  const { message, policy } = inspection;
  const passes = passesOf(policy);
  const own = passes.at(-1) as Pass;
  const collector = new Collector();

  collector.run(checkAmbiguity, "always", own, inspection);
  if (collector.refusal) return collector.result(policy);

  const restorations = inspection.recalled && restore(inspection, passes);
  const unmasking = restorations?.flatMap(({ path, masks }) => stringEdits(masks, path)) ?? [];
  const asSent = restorations ? { ...inspection, restorations } : inspection;
  const asMeant = withEdits(inspection, unmasking);

  // All passes see the original, so that neither a floor nor an organisation can hide anything from the other.
  const edits: Edit[] = [];
  const masks: Edit[] = [];
  const phases = phasesFor(inspection);
  for (const pass of passes) {
    for (const { check, section } of phases.run)
      for (const part of partsFor(check, pass)) collector.run(check, section, part, asMeant, edits);
    for (const { check, section } of phases.mask) collector.run(check, section, pass, asSent, masks);
  }

  let edited = message.bytes;
  let memory: Verdict["memory"];
  try {
    let masked = asMeant;
    if (masks.length > 0) {
      // `masks` is emptied, so that a large table does not hold its edits both with and without their tags.
      const tagged = inspection.tagsMasks ? tag(inspection, passes, masks.splice(0)) : { edits: masks };
      memory = tagged.memory;
      masked = checkMasked(collector, passes, asMeant, withEdits(inspection, tagged.edits.concat(unmasking)));
    }
    edited = rewrite(collector, passes, masked, edits);
  } catch (error) {
    collector.add(internalError(error), own, "always");
  }
  if (collector.needsWorker) return "worker";
  if (collector.refusal || edited === message.bytes || edited.equals(message.bytes)) return collector.result(policy);
  for (const finding of restorations?.flatMap(findingsOn) ?? []) collector.add(finding, own, "always");
  const judged: Judged = { ...collector.result(policy), edited, memory };
  if (restorations?.length) judged.restored = restoredValuesIn(message.value, restorations);
  return judged;
}

/** A check runs once in a pass, but the rules run twice if some have a `mode` of their own. */
function partsFor(check: CheckFunction, pass: Pass): readonly Pass[] {
  return (check === checkRules && pass.forRules) || [pass];
}

/** Checks what depends on the joint result of all passes' masks, and applies the repairs. */
function checkMasked(
  collector: Collector,
  passes: readonly Pass[],
  original: Inspection,
  masked: Inspection,
): Inspection {
  const repairs: Edit[] = [];
  for (const { run, isRunAgainOnMasked, repair, section } of checks) {
    if (run && isRunAgainOnMasked && original.from === "host") {
      for (const pass of passes.slice(0, -1).flatMap((each) => partsFor(run, each)))
        collector.run(newSince(original, run), section, pass, masked);
    }
    if (repair)
      collector.run(() => repair(original, masked.message), section, passes.at(-1) as Pass, original, repairs);
  }
  return withEdits(masked, repairs);
}

/** `run`, without the findings that it also has on the original message. */
function newSince({ message }: Inspection, run: CheckFunction): CheckFunction {
  return (masked) => {
    const [before, after] = [run({ ...masked, message }), run(masked)];
    if (!Array.isArray(before)) return after;
    const isNew = ({ code, rule }: Finding): boolean =>
      !before.some((known) => known.code === code && known.rule === rule);
    return mapFindings(after, (found) => found.filter(isNew));
  };
}

/** Each pass rewrites what the pass before it has left. `pending` is applied with the first. Returns the final bytes. */
function rewrite(collector: Collector, passes: readonly Pass[], masked: Inspection, pending: Edit[]): Buffer {
  let inspection = masked;
  let edits = pending;
  let reported: Reported | undefined;
  for (const pass of passes) {
    if (pass !== passes[0]) [inspection, edits] = [withEdits(inspection, edits), []];
    for (const { check, section } of phasesFor(inspection).rewrite) {
      collector.run(without(reported?.get(pass), check), section, pass, inspection, edits);
    }
    if (passes.length > 1) reported ??= rejectEarly(collector, passes.slice(1), inspection, edits);
    if (collector.refusal || collector.needsWorker) return masked.message.bytes;
  }
  return editedBytes(inspection.message, edits);
}

/** The subjects that each pass has rejected without effect, under `observe`. It must not report them a second time. */
type Reported = Map<Pass, Set<Finding["subject"]>>;

/** The first pass's edits could mend what a later pass wants rejected, so the later passes say so beforehand. */
function rejectEarly(collector: Collector, later: readonly Pass[], inspection: Inspection, edits: Edit[]): Reported {
  const reported: Reported = new Map(later.map((pass) => [pass, new Set()]));
  for (const [pass, subjects] of reported) {
    for (const { check, section } of phasesFor(inspection).rejections) {
      const found = collector.run(check, section, pass, inspection, edits);
      if (!pass.enforces(section)) for (const { subject } of found) subjects.add(subject);
    }
  }
  return reported;
}

function without(subjects: Set<Finding["subject"]> | undefined, check: CheckFunction): CheckFunction {
  if (!subjects?.size) return check;
  return (inspection) =>
    mapFindings(check(inspection), (found) => found.filter(({ subject }) => !subjects.has(subject)));
}

function withEdits(inspection: Inspection, edits: readonly Edit[]): Inspection {
  const message = editedMessage(inspection.message, edits);
  return message === inspection.message ? inspection : { ...inspection, message };
}
