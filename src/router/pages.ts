import { ERROR_CODES } from "../protocol/protocol.js";
import type { ListInResult } from "../protocol/row.js";
import { rowOf } from "../protocol/table.js";
import { capabilityFor } from "./capabilities.js";
import type { Names } from "./directory.js";
import { type Entry, type Listed, listing } from "./entries.js";
import type { Exchange } from "./exchange.js";
import type { Outgoing } from "./member-line.js";
import { answerIn, errorIn, ownRequest } from "./own-requests.js";
import { memberFailed, presenceOf, sendInSession } from "./presences.js";

const MAX_PAGES = 200;

export type Page = Listed & { entries: Entry[] };

/** One page of a member's list, under the member's policy. Rejects with the reason to leave the member out. */
export async function pageOf(
  exchange: Exchange,
  member: string,
  method: string,
  cursor?: string,
  how: Pick<Outgoing, "onMessage" | "outlivesHost"> = {},
): Promise<Page> {
  const deadline = performance.now() + exchange.settings.timeoutMs;
  const { offers } = await presenceOf(exchange, member);
  if (offers && !offers.includes(capabilityFor(method))) return { entries: [] };
  const reply = await sendInSession(exchange, member, {
    ...how,
    ...ownRequest(exchange, method, cursor === undefined ? {} : { cursor }),
    limitMs: Math.max(1, deadline - performance.now()),
  });
  const answer = answerIn(reply);
  const list = rowOf(method)?.list as ListInResult;
  const { entries, nextCursor, ...hints } = await exchange.computing.run(
    listing,
    answer,
    member,
    list,
    exchange.isStateless,
  );
  const error = entries ? {} : await errorIn(exchange, answer);
  if (error.code === ERROR_CODES.methodNotFound || error.refusal === "method.denied") return { entries: [] };
  // An empty cursor is a valid one. But some servers end a list with it, and answer it with an error or their first page.
  if (cursor === "" && (error.code !== undefined || nextCursor === "")) return { entries: [] };
  if (!entries) throw memberFailed();
  return { entries, ...hints, nextCursor: nextCursor === cursor ? undefined : nextCursor };
}

export function namesOf(exchange: Exchange, member: string, method: string, maxAgeMs?: number): Names | Promise<Names> {
  return exchange.services.directory.of(exchange, member, method, () => wholeList(exchange, member, method), maxAgeMs);
}

/** As much of it as comes within the time that a member has. Other requests may wait for it too. */
async function wholeList(exchange: Exchange, member: string, method: string): Promise<Entry[]> {
  const deadline = performance.now() + exchange.settings.timeoutMs;
  const how = { outlivesHost: true };
  let page = await pageOf(exchange, member, method, undefined, how);
  const pages = [page];
  while (page.nextCursor !== undefined && pages.length < MAX_PAGES && performance.now() < deadline) {
    page = await pageOf(exchange, member, method, page.nextCursor, how);
    pages.push(page);
  }
  return pages.flatMap(({ entries }) => entries);
}
