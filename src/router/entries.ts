import { visibilityOf } from "../checks/apps/index.js";
import type { Computation } from "../inspect/computation.js";
import { combinedName } from "../policy/combined-names.js";
import type { ListInResult } from "../protocol/row.js";
import { spend } from "../scheduler/allowance.js";
import { applyEdits } from "../wire/apply-edits.js";
import { isObject, type JsonObject, type JsonPath, objectAt, stringAt } from "../wire/json.js";
import { itemTexts, textAt } from "../wire/json-text.js";
import { malformedField } from "./shapes.js";
import { tagged } from "./tags.js";

const VIEW_LINKS: readonly JsonPath[] = [
  ["_meta", "ui", "resourceUri"],
  ["_meta", "ui/resourceUri"],
  ["_meta", "openai/outputTemplate"],
];

/** An entry of a member's list. */
export interface Entry {
  /** Its name or URI, as the member has it. */
  name: string | undefined;
  /** Under the name that the host is to see, and with every digit of its numbers. Absent if the host is not to see it. */
  text: string | undefined;
  /** Its own URI, or those of its views. Their spelling depends on what other members list. */
  uris: { path: JsonPath; uri: string }[];
  isForApps: boolean;
  /** The field in which it breaks MCP's schema, if it does. */
  malformed: string | undefined;
}

export interface Listed {
  /** Absent if the answer holds no such list. */
  entries?: Entry[];
  nextCursor?: string | undefined;
  /** The page's hints for caches. */
  ttlMs?: number;
  isPublic?: boolean;
}

/** Takes a page of a member's list apart. */
export const listing: Computation<[member: string, list: ListInResult, isStateless: boolean], Listed> = {
  file: "dist/router/entries.js",
  name: "listing",
  run(bytes, member, list, isStateless) {
    const json = bytes.toString();
    const result = objectAt(JSON.parse(json), "result") ?? {};
    const nextCursor = stringAt(result, "nextCursor");
    const values = result[list.key];
    if (!Array.isArray(values)) return { nextCursor };
    const texts = itemTexts(textAt(json, "result", list.key) ?? "[]");
    const entries = values.flatMap((value, index) =>
      isObject(value) ? entryOf(value, texts[index] ?? "", member, list, isStateless) : [],
    );
    const ttlMs = typeof result.ttlMs === "number" ? Math.max(0, result.ttlMs) : 0;
    return { entries, nextCursor, ttlMs, isPublic: result.cacheScope === "public" };
  },
};

function entryOf(
  value: JsonObject,
  text: string,
  member: string,
  { key, names }: ListInResult,
  isStateless: boolean,
): Entry {
  spend(30);
  const by = names?.by ?? "taskId";
  const name = stringAt(value, by);
  const visibility = visibilityOf(objectAt(value, "_meta"));
  const isResource = names?.kind === "resources";
  const uris = (isResource ? [[by]] : names ? VIEW_LINKS : []).flatMap((path) => {
    const uri = stringAt(value, ...path);
    return uri === undefined ? [] : [{ path, uri }];
  });
  const spell = names ? combinedName : tagged;
  const renamed =
    isResource || name === undefined ? text : applyEdits(text, [{ op: "set", path: [by], value: spell(member, name) }]);
  // Neither the model nor an app may call such a tool, and some hosts take an empty list for no restriction.
  const isHidden = names !== undefined && !isResource && visibility.length === 0;
  return {
    name,
    text: isHidden ? undefined : renamed,
    uris,
    isForApps: visibility.includes("app"),
    malformed: malformedField(key, value, isStateless),
  };
}
