import type { CelInput } from "@bufbuild/cel";
import type { Finding } from "../../findings/finding.js";
import { perPolicy } from "../../policy/policy.js";
import { TOOL_HINTS } from "../../policy/schema/condition.js";
import { spend } from "../../scheduler/allowance.js";
import { isObject, type JsonPath, stringAt, valueAt } from "../../wire/json.js";
import type { Check, CheckFunction, CheckResult, Inspection } from "../check.js";
import { ArgumentWatcher } from "./argument-watcher.js";
import { RULE_CODES } from "./codes.js";
import { evaluate } from "./evaluate.js";
import { checkLists } from "./lists.js";
import { type Rule, RuleIndex, rulesOf } from "./rule-index.js";
import { celValue } from "./values.js";

const NAME: JsonPath = ["params", "name"];
const ARGUMENTS: JsonPath = ["params", "arguments"];

/** Merely reading an ambiguous argument, or an unlisted tool's annotations, refuses a call. So such a rule always runs. */
const rulesForCalls = perPolicy(
  (policy) =>
    new RuleIndex(rulesOf(policy), ({ mentions }) => !mentions.has("args") && !mentions.has("tool.annotations")),
);

/** `tools.rules`: they deny or hold calls, and hide the tools that a caller could never call. */
export const checkRules: CheckFunction = (inspection) => {
  const { message, from, policy } = inspection;
  if (policy.settings.tools.rules.length === 0) return [];
  if (from === "server") return checkLists(inspection);
  return message.method === "tools/call" ? checkCall(inspection) : [];
};

export const rules: Check<keyof typeof RULE_CODES> = {
  codes: RULE_CODES,
  section: "tools",
  ignoresPlainResults: true,
  reliesOn: {
    params: ["arguments"],
    definition: TOOL_HINTS.map((hint) => ["annotations", hint]),
  },
  readsCaller: ({ settings }) => settings.tools.rules.length > 0,
  run: checkRules,
  // A mask could take out the very argument that made a rule let the call pass.
  isRunAgainOnMasked: true,
};

function checkCall({ message, policy, caller, known }: Inspection): CheckResult {
  const name = stringAt(message.value, ...NAME);
  // A server in JavaScript would take ["run_sql"] for "run_sql".
  if (name === undefined) return [{ code: "rule.ambiguous", path: NAME, stop: "refuse" }];
  const covering = rulesForCalls(policy).covering(name);
  // The catalogue still has a definition when its list has gone stale, but the server may have changed it since.
  if (!known.toolsListed && covering.some(({ condition }) => condition?.mentions.has("tool.annotations")))
    return "tools";
  const given = valueAt(message.value, ...ARGUMENTS) ?? {};
  const watcher = new ArgumentWatcher(message);
  let args: CelInput | undefined;

  const judge = (rule: Rule): Finding[] => {
    const { condition, origin, message: detail } = rule;
    if (condition?.mentions.has("args")) {
      // One step of a condition can go through all of the arguments.
      spend(message.text.length / 200);
      if (!isObject(given)) return [{ code: "rule.ambiguous", path: ARGUMENTS, stop: "refuse", ...origin }];
      args ??= celValue(given, watcher, ARGUMENTS);
    }
    watcher.startRule(condition?.words ?? new Set());
    const match = evaluate(condition, name, known.tool, caller, args);
    if (watcher.ambiguous) return [{ code: "rule.ambiguous", path: watcher.ambiguous, stop: "refuse", ...origin }];
    if (match === false) return [];
    if (match !== true) {
      const why = `The rule ${rule.id} could not be evaluated (${match.failure}), and so denies this call.`;
      return [{ code: "rule.failed", path: NAME, stop: "refuse", ...origin, detail: why }];
    }
    const said = detail === undefined ? {} : { detail };
    return rule.action === "deny"
      ? [{ code: "rule.denied", path: NAME, stop: "refuse", ...origin, ...said }]
      : [{ code: "rule.confirm", path: NAME, stop: "confirm", ...origin, ...said }];
  };

  const findings = covering.flatMap(judge);
  const refusals = findings.filter(({ stop }) => stop === "refuse");
  return refusals.length > 0 ? refusals : findings;
}
