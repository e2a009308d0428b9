import type { ListInResult } from "../protocol/row.js";
import { ChannelFailure } from "../relay/channel.js";
import { applyEdits } from "../wire/apply-edits.js";
import type { Edit } from "../wire/edit.js";
import { isObject } from "../wire/json.js";
import { Claims } from "./claims.js";
import type { Entry } from "./entries.js";
import type { Exchange } from "./exchange.js";
import { askEach, type Gathered } from "./gathering.js";
import { type Page, pageOf } from "./pages.js";
import { signInTool } from "./sign-in-tool.js";
import { toHost } from "./to-host.js";

/** So many entries are put into the list in one turn of the event loop. */
const ENTRIES_IN_A_TURN = 500;

/** Answers a request for a list with one page from each member. Its cursor holds those of the members that have more. */
export async function answerList(exchange: Exchange, method: string, list: ListInResult): Promise<void> {
  const { id = "null", cursor } = exchange.summary;
  const cursors = cursor === undefined ? undefined : decodeCursor(cursor);
  const members = exchange.settings.members.filter((member) => cursors?.has(member) ?? true);
  const gathered = await askEach(exchange, members, method, (member) =>
    pageOf(exchange, member, method, cursors?.get(member), { onMessage: toHost(exchange, member) }),
  );
  const { answers, leftOut } = gathered;
  const { directory } = exchange.services;
  if (!exchange.host.stopped.isSet) for (const member of leftOut.keys()) directory.keepLast(exchange, member, method);
  for (const [member, { entries, nextCursor }] of answers)
    if (!cursors && nextCursor === undefined) directory.learn(exchange, member, method, entries);

  const claims = await claimsNeeded(exchange, list, answers);
  const texts: string[] = [];
  for (const [member, { entries }] of answers) {
    for (const [index, entry] of entries.entries()) {
      if (index % ENTRIES_IN_A_TURN === 0) await exchange.host.share.turn();
      if (entry.text === undefined || !isWellFormed(exchange, member, list.key, entry, index)) continue;
      const edits = respelled(entry, member, claims);
      // A skill's files refer to each other by URI, so it cannot have another spelling.
      if (edits.length === 0) texts.push(entry.text);
      else if (!list.parts) texts.push(String(await exchange.computing.edit(Buffer.from(entry.text), edits)));
    }
  }
  if (list.key === "tools") texts.push(...signInTool(leftOut));
  const next = [...answers].flatMap(([member, { nextCursor }]) =>
    nextCursor === undefined ? [] : [[member, nextCursor]],
  );
  const rest = {
    ...(exchange.isStateless && { resultType: "complete", ...cacheHints(gathered) }),
    ...(next.length > 0 && { nextCursor: Buffer.from(JSON.stringify(Object.fromEntries(next))).toString("base64url") }),
  };
  const result = applyEdits(JSON.stringify(rest), [{ op: "write", path: [list.key], text: `[${texts.join(",")}]` }]);
  exchange.answerWith(Buffer.from(`{"jsonrpc":"2.0","id":${id},"result":${result}}`));
}

function isWellFormed(exchange: Exchange, member: string, key: string, { malformed }: Entry, index: number): boolean {
  if (malformed === undefined) return true;
  const what = `entry ${index + 1} on a page of the ${key} of ${member}, whose ${malformed} breaks MCP's schema.`;
  exchange.services.absences.sayOnce(exchange, `${member} ${key} ${malformed}`, what);
  return false;
}

function decodeCursor(cursor: string): Map<string, string> {
  try {
    const cursors = JSON.parse(Buffer.from(cursor, "base64url").toString());
    if (isObject(cursors)) return new Map(Object.entries(cursors).map(([member, own]) => [member, String(own)]));
  } catch {}
  throw new ChannelFailure("combine.unknown_name", false, "This cursor is not one that this server gave out.");
}

/** A list that lacks a member must not be cached, or it would stay short after the member is back. */
function cacheHints({ answers, leftOut }: Gathered<Page>): { ttlMs: number; cacheScope: string } {
  const pages = [...answers.values()].filter(({ ttlMs }) => ttlMs !== undefined);
  if (leftOut.size > 0 || pages.length === 0) return { ttlMs: 0, cacheScope: "private" };
  return {
    ttlMs: Math.min(...pages.map(({ ttlMs = 0 }) => ttlMs)),
    cacheScope: pages.every(({ isPublic }) => isPublic) ? "public" : "private",
  };
}

function claimsNeeded(
  exchange: Exchange,
  { names }: ListInResult,
  answers: Map<string, Page>,
): Promise<Claims> | undefined {
  const hasUris = [...answers.values()].some(({ entries }) => entries.some(({ uris }) => uris.length > 0));
  return hasUris ? Claims.for(exchange, names?.kind === "resources" ? "" : "ui://") : undefined;
}

function respelled({ uris }: Entry, member: string, claims: Claims | undefined): Edit[] {
  return uris.flatMap(({ path, uri }): Edit[] => {
    const value = claims?.spelling(member, uri) ?? uri;
    return value === uri ? [] : [{ op: "set", path, value }];
  });
}
