import { ulid } from "ulid";

/**
 * A ULID: it sorts by the millisecond, and its random part keeps the ids of different replicas apart. An id grants
 * nothing, so it need not be hard to guess. The library's default source would cost a call to the system for each character.
 */
export function newDecisionId(): string {
  return ulid(undefined, Math.random);
}
