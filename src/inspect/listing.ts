import { viewUrisOf } from "../checks/apps/index.js";
import type { ListKind } from "../checks/check.js";
import { skillFolderOf, skillKindOf } from "../protocol/skills.js";
import { DEFINITION_LISTS } from "../protocol/table.js";
import { parsedSizeOf } from "../wire/density.js";
import { isObject, itemsAt, type JsonObject, objectAt, stringAt } from "../wire/json.js";
import { itemTexts, textAt } from "../wire/json-text.js";
import type { Message } from "../wire/message.js";
import { canonicalUri } from "../wire/uri.js";

export interface Definition {
  name: string;
  text: string;
}

/** What the catalogue keeps of one page of a list, as the server wrote it. */
export interface Listing extends Record<ListKind, Definition[] | undefined> {
  views: string[];
  resources: { uri: string; meta: JsonObject | undefined; bytes: number }[];
  nextCursor: string | undefined;
}

/** The memory for the `_meta` of one server's resources. Past it, those that were listed first are forgotten. */
export const RESOURCE_BYTES = 4 * 2 ** 20;

const RESOURCE_LISTS = DEFINITION_LISTS.filter(({ kind, parts }) => kind === "resources" && !parts);
const KEPT_LISTS = DEFINITION_LISTS.filter(({ kind }) => kind !== undefined);

export function listingIn(message: Message, result: JsonObject): Listing | undefined {
  if (!KEPT_LISTS.some(({ key }) => result[key])) return undefined;
  const resources = RESOURCE_LISTS.flatMap(({ key }) => itemsAt(result, key)).flatMap((entry) => {
    const [uri] = RESOURCE_LISTS.flatMap(({ by }) => stringAt(entry, by) ?? []);
    const meta = objectAt(entry, "_meta");
    return uri === undefined
      ? []
      : [{ uri: canonicalUri(uri), meta, bytes: uri.length + (meta ? parsedSizeOf(JSON.stringify(meta)) : 0) }];
  });
  // What would be forgotten at once is not worth copying from a worker thread to the event loop.
  let room = RESOURCE_BYTES;
  for (const resource of resources.toReversed()) {
    if (resource.meta && resource.bytes > room) resource.meta = undefined;
    else if (resource.meta) room -= resource.bytes;
  }
  return {
    tools: definitionsIn(message, result, "tools"),
    prompts: definitionsIn(message, result, "prompts"),
    skills: skillsIn(result),
    views: itemsAt(result, "tools").flatMap((tool) => (isObject(tool) ? viewUrisOf(tool).map(canonicalUri) : [])),
    resources,
    nextCursor: stringAt(result, "nextCursor"),
  };
}

/** Of a skill, the catalogue needs only its folder, as the name, and its `SkillKind`, as the text. */
function skillsIn({ skills, skill }: JsonObject): Definition[] | undefined {
  const entries = isObject(skill) ? [skill] : skills;
  if (!Array.isArray(entries)) return undefined;
  return entries.flatMap((entry) => {
    const name = skillFolderOf(stringAt(entry, "uri") ?? "");
    return name === undefined ? [] : [{ name, text: skillKindOf(entry) }];
  });
}

function definitionsIn(message: Message, result: JsonObject, kind: ListKind): Definition[] | undefined {
  const entries = result[kind];
  if (!Array.isArray(entries)) return undefined;
  return itemTexts(textAt(message.text, "result", kind) ?? "[]").flatMap((text, index) => {
    const name = stringAt(entries[index], "name");
    return name === undefined ? [] : [{ name, text }];
  });
}
