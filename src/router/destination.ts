import { combinedName, mayBeShortened, prefixOf, qualifiedUri, unqualifiedUri } from "../policy/combined-names.js";
import type { NameInParams, NameKind } from "../protocol/row.js";
import { rowOf } from "../protocol/table.js";
import { ChannelFailure } from "../relay/channel.js";
import type { Edit } from "../wire/edit.js";
import { Claims } from "./claims.js";
import type { Names } from "./directory.js";
import type { Exchange } from "./exchange.js";
import { namesOf } from "./pages.js";
import { untagged } from "./tags.js";

/** A name that is not in a list may be newer than the list. */
const RELISTED_AFTER_MS = 1000;

/** Where a host's request goes, and what its member calls the thing that it asks for. */
export interface Destination {
  /** Several only for a URI that no member has listed. */
  members: readonly string[];
  name: string;
  edits: Edit[];
  isQualified?: boolean;
}

/** Undefined for a method that names nothing by which to find a member. */
export async function destinationOf(exchange: Exchange): Promise<Destination | undefined> {
  const { method, name, opaqueIds } = exchange.summary;
  const row = rowOf(method);
  if (row?.names) {
    const typed = row.names.find(({ type }) => type);
    const [given] = typed ? await exchange.computing.valuesIn(exchange.frame, [...typed.at.slice(0, -1), "type"]) : [];
    const named = row.names.find(({ type }) => !type || type === given);
    if (!named || name === undefined) throw unknownName();
    return named.kind === "resources" ? placeUri(exchange, name, named) : placeName(exchange, name, named);
  }
  if (!row?.ids?.some(({ at }) => at[0] === "params")) return undefined;
  const task = untagged(opaqueIds?.find(({ kind, path }) => kind === "task" && path.length === 2)?.value);
  if (!task || !exchange.member(task.member)) throw unknownName();
  return { members: [task.member], name: task.value, edits: [] };
}

/** Gives the task ids in a host's message the values that the member made. Throws if one is another member's. */
export function untagTasks({ summary }: Exchange, member: string): Edit[] {
  return (summary.opaqueIds ?? []).flatMap(({ kind, path, value }): Edit[] => {
    if (kind !== "task") return [];
    const task = untagged(value);
    if (task?.member !== member) throw unknownName();
    return [{ op: "set", path, value: task.value }];
  });
}

export async function placeUri(
  exchange: Exchange,
  uri: string,
  { at }: Pick<NameInParams, "at">,
  known?: Claims,
): Promise<Destination> {
  const qualified = unqualifiedUri(exchange.settings.members, uri);
  if (qualified) {
    const { member, uri: name } = qualified;
    return { members: [member], name, edits: [{ op: "set", path: at, value: name }], isQualified: true };
  }
  const claims = known ?? (await Claims.for(exchange, uri));
  const claimants = claims.claimants(uri);
  if (claimants.length > 1) throw contested(uri, claimants);
  const members = claimants.length > 0 ? claimants : claims.candidates(uri);
  if (members.length === 0) throw unknownName();
  return { members, name: uri, edits: [] };
}

export function contested(uri: string, members: readonly string[]): ChannelFailure {
  const spellings = members.map((member) => qualifiedUri(member, uri)).join(" or ");
  return new ChannelFailure(
    "combine.ambiguous",
    false,
    `This URI does not say which server is meant. Ask for ${spellings}.`,
  );
}

async function placeName(exchange: Exchange, written: string, { kind, at }: NameInParams): Promise<Destination> {
  const member = exchange.settings.members.find((each) => written.startsWith(prefixOf(each)));
  if (member === undefined)
    return { members: [await ownerOfBareName(exchange, written, kind)], name: written, edits: [] };
  const find = ({ all }: Names): string[] => [...all].filter((name) => combinedName(member, name) === written);
  const [listed] = mayBeShortened(written) ? await lookUp(exchange, [member], `${kind}/list`, find) : [];
  const name = listed ?? written.slice(prefixOf(member).length);
  // A host checks visibility only under the name in its list, so a name that was shortened has no second spelling.
  if (combinedName(member, name) !== written) throw unknownName();
  return { members: [member], name, edits: [{ op: "set", path: at, value: name }] };
}

/**
 * An app calls its own server's tools and prompts by their bare names. A host finds no such name in its list, and so cannot check
 * the tool's visibility. That is done here.
 */
async function ownerOfBareName(exchange: Exchange, name: string, kind: NameKind): Promise<string> {
  const owners = await lookUp(exchange, exchange.settings.appsFrom, `${kind}/list`, ({ forApps }, member) =>
    forApps.has(name) ? [member] : [],
  );
  if (owners.length === 0) throw unknownName();
  if (owners.length === 1) return owners[0] as string;
  throw new ChannelFailure("combine.ambiguous", false, `${owners.join(" and ")} each have one of this name.`);
}

async function lookUp(
  exchange: Exchange,
  members: readonly string[],
  method: string,
  find: (names: Names, member: string) => string[],
): Promise<string[]> {
  const search = async (maxAgeMs?: number): Promise<string[]> =>
    (
      await Promise.all(members.map(async (member) => find(await namesOf(exchange, member, method, maxAgeMs), member)))
    ).flat();
  const found = await search();
  return found.length > 0 ? found : search(RELISTED_AFTER_MS);
}

export function unknownName(): ChannelFailure {
  return new ChannelFailure("combine.unknown_name", false);
}
