import { LRUCache } from "lru-cache";
import type { Finding } from "../../findings/finding.js";
import { findRestriction, foldCase } from "../../policy/access.js";
import { PatternIndex } from "../../policy/patterns.js";
import { type Policy, perPolicy } from "../../policy/policy.js";
import { COMPILING_MICROSECONDS, type Condition, compileCondition } from "../../policy/schema/condition.js";
import type { ToolRule } from "../../policy/settings.js";
import { spend } from "../../scheduler/allowance.js";
import { namePatternsOf } from "./name-patterns.js";

export interface Rule extends ToolRule {
  position: number;
  condition: Condition | undefined;
  /** What each of its findings says of it. */
  origin: Pick<Finding, "rule" | "setting">;
}

const compiledSoFar = perPolicy((): Rule[] => []);

/** If its time on the event loop runs out, the next call goes on where this one stopped. */
export function rulesOf(policy: Policy): readonly Rule[] {
  const { rules } = policy.settings.tools;
  const compiled = compiledSoFar(policy);
  for (let position = compiled.length; position < rules.length; position++) {
    const rule = rules[position] as ToolRule;
    if (rule.when !== undefined) spend(COMPILING_MICROSECONDS);
    const condition = rule.when === undefined ? undefined : compileCondition(rule.when);
    compiled.push({ ...rule, position, condition, origin: { rule: rule.id, setting: ["tools", "rules", position] } });
  }
  return compiled;
}

/** Finds the rules that could match a tool, without going through the others. */
export class RuleIndex {
  private readonly patterns: PatternIndex;
  /** The rule that each pattern is of. */
  private readonly owners: Rule[] = [];
  /** Hosts call the same few tools again and again. */
  private readonly recent = new LRUCache<string, readonly Rule[]>({
    maxSize: 16 * 1024,
    sizeCalculation: (rules, name) => 64 + name.length + 8 * rules.length,
  });

  /** `mayNarrow` says whether a rule can be passed over when its condition is false for the name, whatever else holds. */
  constructor(rules: readonly Rule[], mayNarrow: (condition: Condition) => boolean = () => true) {
    const patterns = rules.flatMap((rule) => {
      const { tools, condition } = rule;
      const isWide = tools.some((pattern) => pattern.includes("*"));
      const own = (isWide && condition && mayNarrow(condition) && namePatternsOf(condition.expr)) || tools;
      for (const _pattern of own) this.owners.push(rule);
      return own.map(foldCase);
    });
    this.patterns = new PatternIndex(patterns);
  }

  /** In the policy's order. */
  covering(name: string): readonly Rule[] {
    const known = this.recent.get(name);
    if (known) return known;
    const rules = this.lookUp(name);
    this.recent.set(name, rules);
    return rules;
  }

  private lookUp(name: string): Rule[] {
    const spellings = new Set([foldCase(name), foldCase(name.trim())]);
    const found = [...spellings].flatMap((spelling) => this.patterns.matching(spelling));
    return [...new Set(found.map((position) => this.owners[position] as Rule))]
      .filter(({ tools }) => findRestriction(tools, name) !== -1)
      .sort((a, b) => a.position - b.position);
  }
}
