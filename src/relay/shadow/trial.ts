import type { JudgedFinding } from "../../findings/finding.js";
import { type Effect, stronger, type Verdict } from "../../inspect/verdict.js";
import type { Target } from "../../policy/policy.js";
import type { Outcome, ShadowResult, SkipReason } from "../../record/decision.js";

/** The shadow policy's view of one request and its answer, beside what the policy in force made of them. */
export class Trial {
  /** The shadow's conditions that the request met, which its answer is inspected with. */
  conditionsMet: readonly string[] | undefined;
  /** Resolves when the inspections that have gone to the shadow's thread are back. Absent if there is none. */
  pending: Promise<void> | undefined;
  /** Whether the two policies limit rates differently, so that one's refusal says nothing about the other. */
  hasOwnRates = false;
  private skipped: SkipReason | undefined;
  private findings: readonly JudgedFinding[] = [];
  private effect: Effect = "forwarded";
  private differs = false;
  /** The policy in force refused or held a message that the shadow would have let pass. */
  private isLooser = false;

  /** `target` is absent if the shadow has no such server. */
  constructor(
    readonly target: Target | undefined,
    private readonly revision: string | undefined,
  ) {}

  /** No later message can change its result. */
  get isSettled(): boolean {
    return this.skipped !== undefined || this.effect === "refused";
  }

  skip(reason: SkipReason): void {
    if (!this.isSettled) this.skipped = reason;
  }

  refuse(finding: JudgedFinding): void {
    this.findings = [...this.findings, finding];
    this.effect = "refused";
    this.differs = true;
  }

  compare(real: Verdict, shadow: Verdict): void {
    if (this.isSettled) return;
    const isHeld = ({ confirmations }: Verdict): boolean => confirmations.length > 0;
    // As in `wouldBe`, a question that nobody was asked counts as a refusal. One that the user did get has their answer.
    const isStopped = shadow.refusal !== undefined || (isHeld(shadow) && !isHeld(real));
    this.effect = stronger(this.effect, isStopped ? "refused" : shadow.edited ? "rewritten" : "forwarded");
    this.isLooser ||= !isStopped && (real.refusal !== undefined || (isHeld(real) && !isHeld(shadow)));
    this.differs ||= !areAlike(real, shadow);
    if (shadow.findings.length > 0) this.findings = this.findings.concat(shadow.findings);
    this.conditionsMet ??= shadow.conditionsMet;
  }

  /** For the real decision's outcome and findings. Undefined if the two policies agree, or the shadow is not done. */
  resultFor(real: Outcome, realFindings: readonly JudgedFinding[]): ShadowResult | undefined {
    if (this.pending) return undefined;
    if (this.skipped) return { skipped: this.skipped };
    const hasRealRateRefused = this.hasOwnRates && realFindings.some(isAboutRate);
    if (hasRealRateRefused ? this.findings.some(isAboutRate) : !this.differs) return undefined;
    // Whatever else ended the request, such as a lost server or a declined question, would have done so under either.
    const isShadowsOwn =
      real === "forwarded" || real === "rewritten" || (real === "refused" && (this.isLooser || hasRealRateRefused));
    const outcome = isShadowsOwn || this.effect === "refused" ? this.effect : real;
    return { outcome, findings: this.findings, revision: this.revision };
  }
}

function isAboutRate({ code }: JudgedFinding): boolean {
  return code === "limit.calls" || code === "limit.tool_calls";
}

function areAlike(real: Verdict, shadow: Verdict): boolean {
  if (real.findings.length + shadow.findings.length === 0) return true;
  if (!real.refusal !== !shadow.refusal || !real.call !== !shadow.call) return false;
  if (real.findings.length !== shadow.findings.length) return false;
  const known = new Set(real.findings.map(identity));
  if (!shadow.findings.every((finding) => known.has(identity(finding)))) return false;
  if (!real.edited || !shadow.edited) return real.edited === shadow.edited;
  // Masks have random tags, which are of one length.
  const hasMasks = real.findings.some(({ code }) => code.startsWith("secret."));
  return hasMasks ? real.edited.length === shadow.edited.length : real.edited.equals(shadow.edited);
}

/** Without the setting behind it, which moves when a line is added to the file. */
function identity({ code, path, rule, detector, subject, origin, permission, floor, unlisted }: JudgedFinding): string {
  return JSON.stringify([code, path, rule, detector, subject, origin, permission, floor, unlisted]);
}
