import type { CelInput, CelResult } from "@bufbuild/cel";
import { spend } from "../../scheduler/allowance.js";
import { celRuntime, compileRe2, memoized, WHILE_IN_TIME } from "./cel.js";
import { type Expr, isToolField, stringsIn } from "./expressions.js";
import { nearestSpelling, spellingHint } from "./spelling.js";

export type { Expr };

export const TOOL_HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] as const;

const FIELDS: Readonly<Record<string, readonly string[] | undefined>> = {
  tool: ["name", "annotations"],
  args: undefined,
  user: ["id", "groups", "scopes", "claims"],
};
export const COMPILING_MICROSECONDS = 200;
const LONG_LIST = 16;
const TYPE_NAMES = new Set("bool bytes double int list map null_type string type uint".split(" "));
/** Operators that the CEL planner evaluates itself, so they are missing from its list of functions. */
const BUILT_IN = new Set(["_&&_", "_||_", "_?_:_", "_[_]", "@not_strictly_false", "__not_strictly_false__"]);
const GIVES_NO_BOOLEAN = /^(_[-+*/%]_|-_|size|int|uint|double|string|lowerAscii|upperAscii|trim|urlHost)$/;

/** A rule's `when`, compiled. */
export interface Condition {
  /** The variables that it reads. `tool.annotations` is included whenever it might be read. */
  mentions: ReadonlySet<"args" | "user" | "tool" | "tool.annotations">;
  /** Its field names and string constants. */
  words: ReadonlySet<string>;
  /** Whether it reads more of `tool` than the standard hints, such as its name. */
  tellsToolsApart: boolean;
  expr: Expr;
  /** Compares values exactly, as CEL does. Call it inside `withinDeadline`. */
  evaluate(variables: Record<string, CelInput>): CelResult;
}

class ConditionError extends Error {}

export const compileCondition: (text: string) => Condition = memoized((text) => {
  const parsed = celRuntime().cel.parse(text);
  const survey: Survey = { mentions: new Set(), words: new Set(), toolReads: 0, hintReads: 0, hasLongList: false };
  visit(parsed.expr, new Set(), survey);
  if (isNeverBoolean(parsed.expr)) throw new ConditionError("It must give true or false.");
  const { mentions, words, toolReads, hintReads, hasLongList } = survey;
  const { expr } = parsed;
  return { mentions, words, tellsToolsApart: toolReads > hintReads, expr, evaluate: plan(expr, hasLongList) };
});

/** The library builds a list anew for each evaluation, and searches it. A long list of names becomes a set instead. */
function plan(expr: Expr, hasLongList: boolean): Condition["evaluate"] {
  const { cel, env } = celRuntime();
  if (!hasLongList) return cel.plan(env, expr);
  const sets: Record<string, CelInput> = {};
  const withSets = (part: Expr): Expr => {
    const kind = part.exprKind;
    if (kind.case !== "callExpr") return part;
    const args = kind.value.args.map(withSets);
    const names = namesSoughtIn(part);
    if (names) {
      const name = `@names${Object.keys(sets).length}`;
      sets[name] = cel.celMap(new Map(names.map((text) => [text, true])));
      args[1] = { ...part, exprKind: { case: "identExpr", value: { $typeName: "cel.expr.Expr.Ident", name } } };
    }
    return { ...part, exprKind: { case: "callExpr", value: { ...kind.value, args } } };
  };
  const program = cel.plan(env, withSets(expr));
  return (variables) => program({ ...variables, ...sets });
}

/** The list in `tool.name in [...]`, if it is long. */
function namesSoughtIn({ exprKind: kind }: Expr): string[] | undefined {
  if (kind.case !== "callExpr" || kind.value.function !== "@in") return undefined;
  const [sought, list] = kind.value.args;
  const names = list && isToolField(sought, "name") ? stringsIn(list) : undefined;
  return names && names.length >= LONG_LIST ? names : undefined;
}

/** Why a rule's `when` cannot be used. */
export function conditionProblem(text: string): string | undefined {
  spend(COMPILING_MICROSECONDS);
  try {
    compileCondition(text);
    return undefined;
  } catch (error) {
    if (error instanceof ConditionError) return error.message;
    const [, line, column] = /(\d+):(\d+)/.exec((error as Error).message) ?? [];
    const where = column ? `, at ${line === "1" ? "" : `line ${line}, `}character ${column} of the expression` : "";
    return `This is not valid CEL${where}.${syntaxHint(text)}`;
  }
}

function syntaxHint(text: string): string {
  const code = text.replace(/"[^"]*"|'[^']*'/g, '""');
  if (/[“”‘’]/.test(code)) return " Use straight quotes.";
  if (/[^\S \t\r\n]/.test(code)) return " It holds a no-break space.";
  if (/\b(and|or|not)\b/i.test(code)) return " Write &&, || and !(…) for and, or and not.";
  return /(?<![=!<>])=(?!=)|===/.test(code) ? " Compare with ==." : "";
}

interface Survey {
  mentions: Set<"args" | "user" | "tool" | "tool.annotations">;
  words: Set<string>;
  /** How often `tool` occurs, and how many of those read a standard hint. */
  toolReads: number;
  hintReads: number;
  hasLongList: boolean;
}

/**
 * Validates an expression, records the variables and words that it uses, and adds the deadline to its loops. `bound`
 * holds the loop variables in scope. `field` is the member that the parent selects: "name" for the `tool` in
 * `tool.name`.
 */
function visit(expr: Expr | undefined, bound: ReadonlySet<string>, survey: Survey, field?: string): void {
  const kind = expr?.exprKind;
  const visitAll = (...children: (Expr | undefined)[]): void => {
    for (const child of children) visit(child, bound, survey);
  };
  switch (kind?.case) {
    case "identExpr":
      if (!bound.has(kind.value.name)) noteVariable(kind.value.name, field, survey);
      return;
    case "constExpr":
      if (kind.value.constantKind.case === "stringValue") survey.words.add(kind.value.constantKind.value);
      return;
    case "selectExpr":
      survey.words.add(kind.value.field);
      checkHint(kind.value.operand, kind.value.field);
      if (!bound.has("tool") && isToolField(kind.value.operand, "annotations"))
        survey.hintReads += Number((TOOL_HINTS as readonly string[]).includes(kind.value.field));
      visit(kind.value.operand, bound, survey, kind.value.field);
      return;
    case "callExpr": {
      const { function: name, target, args } = kind.value;
      survey.hasLongList ||= namesSoughtIn(expr as Expr) !== undefined;
      const isQualified = target?.exprKind.case === "identExpr" && target.exprKind.value.name === "strings";
      if (isQualified && !bound.has("strings")) checkCall(`strings.${name}`, false, args);
      else checkCall(name, target !== undefined, args);
      visitAll(isQualified ? undefined : target, ...args);
      return;
    }
    case "listExpr":
      visitAll(...kind.value.elements);
      return;
    case "structExpr":
      for (const { keyKind, value } of kind.value.entries) {
        visitAll(keyKind.case === "mapKey" ? keyKind.value : undefined, value);
      }
      return;
    case "comprehensionExpr": {
      const { iterVar, accuVar, iterRange, accuInit, loopCondition, loopStep, result } = kind.value;
      visitAll(iterRange, accuInit);
      for (const inner of [loopCondition, loopStep, result])
        visit(inner, new Set([...bound, iterVar, accuVar]), survey);
      kind.value.loopCondition = loopCondition && whileInTime(loopCondition);
    }
  }
}

function whileInTime(condition: Expr): Expr {
  const call = { $typeName: "cel.expr.Expr.Call" as const, function: WHILE_IN_TIME, args: [condition] };
  return { ...condition, exprKind: { case: "callExpr", value: call } };
}

function noteVariable(name: string, field: string | undefined, survey: Survey): void {
  if (TYPE_NAMES.has(name) && field === undefined) return;
  if (name !== "tool" && name !== "args" && name !== "user") {
    const hint = spellingHint(name, Object.keys(FIELDS));
    throw new ConditionError(`Unknown variable "${name}". ${hint}${field ? "" : " Text goes in quotes."}`);
  }
  const fields = FIELDS[name];
  if (fields && field !== undefined && !fields.includes(field)) {
    throw new ConditionError(`${name} has no field "${field}". ${spellingHint(field, fields)}`);
  }
  survey.mentions.add(name);
  if (name === "tool") survey.toolReads++;
  if (name === "tool" && field !== "name") survey.mentions.add("tool.annotations");
}

/** Servers may add annotations of their own, so only a near miss of a standard one is an error. */
function checkHint(operand: Expr | undefined, field: string): void {
  if (!isToolField(operand, "annotations")) return;
  const meant = nearestSpelling(field, TOOL_HINTS);
  if (meant && meant !== field) throw new ConditionError(`Unknown annotation "${field}". Did you mean "${meant}"?`);
}

function checkCall(name: string, isMethod: boolean, args: readonly Expr[]): void {
  if (BUILT_IN.has(name)) return;
  const { funcs } = celRuntime().env;
  const overloads = [...(funcs.find(name) ?? [])];
  if (overloads.length === 0) {
    const nearest = nearestSpelling(name, [...[...funcs].map((func) => func.name), "exists", "all", "has"]);
    const hint = nearest === name ? " Check its arguments." : nearest ? ` Did you mean "${nearest}"?` : "";
    throw new ConditionError(`Unknown function "${name}".${hint}`);
  }
  if (!overloads.some((func) => (func.target !== undefined) === isMethod && func.arguments.length === args.length)) {
    throw new ConditionError(`"${name}" is not called like this. It is ${overloads[0]?.id}.`);
  }
  const first = args[0]?.exprKind;
  if (name !== "matches" || first?.case !== "constExpr") return;
  try {
    compileRe2(String(first.value.constantKind.value));
  } catch {
    throw new ConditionError("matches needs an RE2 expression, which has no lookaround and no back-references.");
  }
}

function isNeverBoolean({ exprKind: kind }: Expr): boolean {
  if (kind.case === "constExpr") return kind.value.constantKind.case !== "boolValue";
  if (kind.case === "callExpr") return GIVES_NO_BOOLEAN.test(kind.value.function);
  if (kind.case === "selectExpr" && !kind.value.testOnly) {
    const root = kind.value.operand?.exprKind;
    return root?.case === "identExpr" && root.value.name !== "args";
  }
  return kind.case === "listExpr" || kind.case === "structExpr" || kind.case === "identExpr";
}
