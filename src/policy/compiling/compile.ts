import { spend } from "../../scheduler/allowance.js";
import { toPointer } from "../../wire/json.js";
import type { ServerLock } from "../loading/lock-file.js";
import { mergeTrees } from "../loading/merge.js";
import { type Problem, type SourcePosition, throwIfAny } from "../loading/problem.js";
import {
  holdsAny,
  itemsOf,
  lineOf,
  nearestTree,
  settingName,
  type Tree,
  treeAt,
  walk,
  withKeys,
} from "../loading/tree.js";
import { validate } from "../loading/validate.js";
import type { Policy } from "../policy.js";
import { policyFileSchema, settingsSchema } from "../schema/policy-file.js";
import { missingRestriction } from "../schema/public-issuers.js";
import type { AuthSettings, Settings } from "../settings.js";
import { deepFreeze, digest } from "./frozen.js";

export function settingsOf(tree: Tree): Tree {
  return withKeys(tree, (key) => Object.hasOwn(settingsSchema.shape, key));
}

export function mergeAll(trees: readonly Tree[]): Tree {
  return trees.reduce((below, above) => mergeTrees(below, above));
}

/** A server's own settings, merged over its organisation's. */
export function serverSettingsOf(organisation: Tree, server: string): Tree {
  const own = treeAt(organisation, "servers", server);
  return mergeAll((own ? [organisation, own] : [organisation]).map(settingsOf));
}

/** Turns merged sections into settings. Every tree is merged over `baseline`, so all required keys are present. */
export function compileSettings(tree: Tree): Pick<Policy, "settings" | "sources"> {
  spend(1000);
  throwIfAny([...repeatedIds(tree, "tools", "rules"), ...repeatedIds(tree, "secrets", "patterns")]);
  const sources: Record<string, string> = {};
  for (const [path, value] of walk(tree)) if (path.length > 0) sources[toPointer(path)] = lineOf(value);
  return { settings: validate(settingsSchema, tree) as Settings, sources };
}

export function compileAuth(tree: Tree, unexpanded: ReadonlySet<SourcePosition>): AuthSettings | undefined {
  const section = withKeys(tree, (key) => key === "auth");
  if (holdsAny(section, unexpanded)) return undefined;
  const { auth } = validate(policyFileSchema, section);
  // Only once the layers are merged: one may name the issuer, and another restrict it.
  throwIfAny(
    (["jwt", "oidc"] as const).flatMap((way) => {
      const hint = auth?.[way] && missingRestriction(auth[way]);
      const message = `auth.${way}.issuer is open to the public, so anyone with an account there would be admitted.`;
      return hint ? [{ at: nearestTree(section, ["auth", way, "issuer"]).at, message, hint }] : [];
    }),
  );
  return deepFreeze(auth);
}

/** `auth.block`. It applies even where the rest of the section is replaced by the floor's. */
export function blockedIn(tree: Tree | undefined): string[] {
  return itemsOf(treeAt(tree, "auth", "block")).map(({ value }) => String(value));
}

export function sealPolicy(parts: Omit<Policy, "id" | "lock" | "floor">, lock?: ServerLock, floor?: Policy): Policy {
  const { revision, settings, sources } = parts;
  const id = digest(revision, settings, sources, lock, floor?.id).slice(0, 32);
  return deepFreeze({ id, revision, settings, sources, ...(lock && { lock }), ...(floor && { floor }) });
}

/** A repeated id is an error: its writer expects to replace the earlier item, but these lists add up across layers. */
function repeatedIds(tree: Tree, ...list: string[]): Problem[] {
  const first = new Map<unknown, Tree>();
  return itemsOf(treeAt(tree, ...list)).flatMap((item) => {
    const id = treeAt(item, "id") ?? item;
    const earlier = first.get(id.value);
    if (earlier === undefined) first.set(id.value, id);
    if (earlier === undefined) return [];
    const message = `${settingName(list)} already has this id, at ${lineOf(earlier)}.`;
    return [{ at: id.at, message, hint: "These lists add up across layers, so give each item its own id." }];
  });
}
