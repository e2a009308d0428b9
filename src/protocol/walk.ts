import { isObject, type Json, type JsonObject, type JsonPath } from "../wire/json.js";
import type { Message } from "../wire/message.js";
import type { Member, Members } from "./objects.js";
import { MEMBERS } from "./table.js";

type Visit = (object: JsonObject, path: JsonPath) => void;
type Holds = NonNullable<Member["holds"]>;

/**
 * Visits each object of a message that the protocol defines, and so none inside arguments, structured results or
 * schemas. `path` is reused between calls: copy it to keep it.
 */
export function eachProtocolObject(message: Message, visit: Visit): void {
  visitObject(message.value, MEMBERS.envelope, [], visit);
}

function visitObject(object: JsonObject, members: Members, path: (string | number)[], visit: Visit): void {
  visit(object, path);
  for (const key in object) {
    const value = object[key];
    const member = typeof value === "object" ? members[key] : undefined;
    if (member?.holds) enter(key, value, member.holds, member.isMap === true, path, visit);
  }
}

function enter(
  step: string | number,
  value: Json | undefined,
  holds: Holds,
  isMap: boolean,
  path: (string | number)[],
  visit: Visit,
): void {
  path.push(step);
  if (Array.isArray(value)) for (const [index, item] of value.entries()) enter(index, item, holds, false, path, visit);
  else if (isObject(value) && isMap) for (const key in value) enter(key, value[key], holds, false, path, visit);
  else if (isObject(value)) visitObject(value, typeof holds === "string" ? MEMBERS[holds] : holds, path, visit);
  path.pop();
}
