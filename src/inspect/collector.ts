import type { Check, CheckFunction, Inspection, Provisional } from "../checks/check.js";
import { CHECKS } from "../checks/index.js";
import { CODES } from "../findings/codes.js";
import { type Finding, internalError, type JudgedFinding, refusing } from "../findings/finding.js";
import { observes, type Section } from "../policy/enforcement.js";
import { type Policy, perPolicy, sourceOf } from "../policy/policy.js";
import { spend } from "../scheduler/allowance.js";
import type { Edit } from "../wire/edit.js";
import type { Pass } from "./passes.js";
import type { Effect, Verdict } from "./verdict.js";

export type Collected = Pick<Verdict, "findings" | "wouldBe" | "refusal" | "confirmations" | "needs" | "needsOnly">;

/**
 * Further findings of a kind still take effect, but are only counted: each that is listed costs the event loop some work.
 * Those with a subject are about the entries of a list, and `scan` and the console show every one.
 */
const MAX_LISTED = { withSubject: 50_000, others: 1000 };

const GUARDS = (CHECKS as readonly Check[]).flatMap(({ guardEdits }) => guardEdits ?? []);

const isObserving = perPolicy(observes);

/** Collects the findings on one message, and decides by `mode` which of them take effect. */
export class Collector {
  refusal: JudgedFinding | undefined;
  /** A check asked for a worker thread. No further check runs here. */
  needsWorker = false;
  private readonly findings: JudgedFinding[] = [];
  /** Thousands of findings in a row can come from one setting. */
  private last: { setting: Finding["setting"]; policy: Policy; source: string | undefined } | undefined;
  private kinds: Map<string, { count: number; last: JudgedFinding }> | undefined;
  private readonly confirmations: JudgedFinding[] = [];
  private wouldBe: Effect = "forwarded";
  private needs: Verdict["needs"];
  /** A list that a check can do without. It comes second, so that its absence keeps no needed list from being fetched. */
  private wants: Verdict["needs"];
  private wantsOnly: Verdict["needsOnly"];
  /** False while the only reason to refuse is a list that may yet be fetched. */
  private isRefusalFinal = false;

  /** Runs a check, and adds the edits that take effect to `edits`. `section` decides on a list that the check lacks. */
  run(check: CheckFunction, section: Section, pass: Pass, inspection: Inspection, edits: Edit[] = []): Finding[] {
    if (this.needsWorker) return [];
    try {
      const seen = inspection.policy === pass.policy ? inspection : { ...inspection, policy: pass.policy };
      const found = check(seen);
      if (found === "worker") {
        this.needsWorker = true;
      } else if (typeof found === "string") {
        this.needs ??= found;
        this.add(refusing("catalogue.unavailable"), pass, section);
      } else {
        const findings = this.unwrap(found);
        for (const finding of findings) this.addWithEdits(finding, pass, seen, edits);
        return findings;
      }
    } catch (error) {
      this.add(internalError(error), pass, "always");
    }
    return [];
  }

  private unwrap(found: Finding[] | Provisional): Finding[] {
    if (Array.isArray(found)) return found;
    this.wantsOnly = this.wants === undefined || this.wantsOnly === found.onlyFor ? found.onlyFor : undefined;
    this.wants ??= found.wants;
    return found.findings;
  }

  private addWithEdits(finding: Finding, pass: Pass, inspection: Inspection, edits: Edit[]): void {
    const { section } = CODES[finding.code];
    const takesEffect = this.add(finding, pass, section);
    if (!finding.edits?.length) return;
    if (takesEffect) for (const edit of finding.edits) edits.push(edit);
    for (const guard of GUARDS)
      for (const objection of this.unwrap(guard(inspection, finding))) this.add(objection, pass, section);
  }

  /** Returns whether the finding takes effect. */
  add(finding: Finding, pass: Pass, section: Section): boolean {
    spend(3);
    const { edits } = finding;
    const judged = this.list(finding, pass);
    if (finding.stop) this.wouldBe = "refused";
    else if (edits?.length && this.wouldBe === "forwarded") this.wouldBe = "rewritten";

    if (!finding.ignoresMode && !pass.enforces(section)) return false;
    if (finding.stop === "confirm") this.confirmations.push(judged);
    if (finding.stop === "refuse" && !this.isRefusalFinal) {
      this.refusal = judged;
      this.isRefusalFinal = finding.code !== "catalogue.unavailable";
    }
    return true;
  }

  /** Returns the finding as it is listed or, past the limit, as it would be. */
  private list(finding: Finding, pass: Pass): JudgedFinding {
    const { code, detector, subject } = finding;
    const key = subject === undefined ? `${code} ${detector}` : code;
    this.kinds ??= new Map();
    const kind = this.kinds.get(key);
    if (kind?.count === MAX_LISTED[subject === undefined ? "others" : "withSubject"]) {
      kind.last.unlisted = (kind.last.unlisted ?? 0) + 1;
      return finding.stop ? this.judge(finding, pass) : finding;
    }
    const judged = this.judge(finding, pass);
    this.findings.push(judged);
    this.kinds.set(key, { count: (kind?.count ?? 0) + 1, last: judged });
    return judged;
  }

  private judge({ edits, ...finding }: Finding, { origin, policy }: Pass): JudgedFinding {
    const judged: JudgedFinding = Object.assign(finding, origin);
    const { setting } = finding;
    if (setting) {
      if (setting !== this.last?.setting || policy !== this.last.policy)
        this.last = { setting, policy, source: sourceOf(policy, ...setting) };
      judged.source = this.last.source;
    }
    if (edits?.length) judged.change = edits.some(hidesEntry) ? "hidden" : "rewritten";
    return judged;
  }

  result(policy: Policy): Collected {
    const { findings, refusal, isRefusalFinal } = this;
    return {
      // If the message is refused whatever a list holds, the list is not fetched, and its absence is no finding.
      findings: isRefusalFinal ? findings.filter(({ code }) => code !== "catalogue.unavailable") : findings,
      refusal,
      confirmations: refusal ? [] : this.confirmations,
      wouldBe: isObserving(policy) ? this.wouldBe : undefined,
      needs: isRefusalFinal ? undefined : (this.needs ?? this.wants),
      needsOnly: this.needs ? undefined : this.wantsOnly,
    };
  }
}

function hidesEntry({ op, path }: Edit): boolean {
  const isListEntry = path.length === 3 && typeof path[2] === "number" && path[1] !== "structuredContent";
  return op === "remove" && (isListEntry || path[1] === "instructions");
}
