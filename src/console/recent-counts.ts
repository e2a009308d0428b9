import type { AuditLine } from "../record/audit-line.js";
import type { Countable } from "../record/query/filter.js";
import { Tally } from "../record/tallies.js";

export const SLOT_MS = 5000;
const KEPT_MS = 61 * 60_000;
const SWEEP_MS = 60_000;

/** Estimates, in bytes. */
const GROUP_BYTES = 400;
const SLOT_BYTES = 40;
const MAX_BYTES_OF_A_SERVER = 3 * 2 ** 20;
const MAX_BYTES = 12 * 2 ** 20;

/** Lines that no filter can tell apart, with how many there were in each slot of time. */
export interface LineGroup {
  line: Countable;
  /** There was no room for its caller, names and subjects, and perhaps not for its codes. */
  isAbridged: boolean;
  /** By the slot's start. */
  slots: Map<number, number>;
}

/**
 * Counts every decision of the last hour, in a form that can still be filtered. A peer can invent any number of names,
 * so past a server's share of memory its lines are counted with less detail. None is left uncounted.
 */
export class RecentCounts {
  readonly #groups = new Map<string, LineGroup>();
  #bytesByServer = new Tally<string>();
  #bytes = 0;
  #sweptAt = 0;
  #last: { line: AuditLine; time: number; slots: LineGroup["slots"]; slot: number } | undefined;

  add(line: AuditLine): void {
    const last = this.#last;
    const time = line.time === last?.line.time ? last.time : Date.parse(line.time);
    const slot = time - (time % SLOT_MS);
    // A busy proxy writes many lines in a row that are alike.
    if (last?.slot === slot && isAlike(line, last.line)) {
      last.slots.set(slot, (last.slots.get(slot) ?? 0) + 1);
      last.line = line;
      last.time = time;
      return;
    }
    if (time - this.#sweptAt > SWEEP_MS) this.#sweep(time);
    const used = Math.max(
      (this.#bytesByServer.get(serverOf(line)) ?? 0) / MAX_BYTES_OF_A_SERVER,
      this.#bytes / MAX_BYTES,
    );
    const kept = used < 1 ? detailed(line) : abridged(line, { keepsCodes: used < 2 });
    const key = (used < 1 ? "" : "abridged") + JSON.stringify(kept);
    let group = this.#groups.get(key);
    if (group === undefined) {
      group = { line: kept, isAbridged: used >= 1, slots: new Map() };
      this.#groups.set(key, group);
      this.#charge(line, GROUP_BYTES + 2 * key.length);
    }
    const before = group.slots.get(slot) ?? 0;
    if (before === 0) this.#charge(line, SLOT_BYTES);
    group.slots.set(slot, before + 1);
    this.#last = { line, time, slots: group.slots, slot };
  }

  groups(): Iterable<LineGroup> {
    return this.#groups.values();
  }

  #charge(line: Countable, bytes: number): void {
    this.#bytesByServer.add(serverOf(line), bytes);
    this.#bytes += bytes;
  }

  #sweep(now: number): void {
    this.#sweptAt = now;
    this.#bytes = 0;
    this.#bytesByServer = new Tally();
    for (const [key, { line, slots }] of this.#groups) {
      // Slots were added in the order of time.
      for (const slot of slots.keys()) {
        if (slot >= now - KEPT_MS) break;
        slots.delete(slot);
      }
      if (slots.size === 0) this.#groups.delete(key);
      else this.#charge(line, GROUP_BYTES + 2 * key.length + SLOT_BYTES * slots.size);
    }
  }
}

function serverOf({ org, server }: Countable): string {
  return `${org}/${server}`;
}

/** Whether two lines have no findings, and the same `detailed` fields. */
function isAlike(a: AuditLine, b: AuditLine): boolean {
  const isSameCall = a.org === b.org && a.server === b.server && a.method === b.method && a.name === b.name;
  const isSameEnd = a.outcome === b.outcome && a.wouldBe === b.wouldBe && a.findings.length + b.findings.length === 0;
  return isSameCall && isSameEnd && a.user === b.user && a.client === b.client;
}

function detailed({ org, server, user, method, name, outcome, wouldBe, client, findings }: AuditLine): Countable {
  const kept = findings.map(({ code, subject, detector, rule, origin, permission, pointer }) => {
    // Filters read a pointer only to tell that a finding is about a listed tool.
    const place = pointer.startsWith("/result/tools/") ? "/result/tools/" : undefined;
    return { code, subject, detector, rule, origin, permission, pointer: place };
  });
  return { org, server, user, method, name, outcome, wouldBe, client, findings: kept };
}

function abridged(
  { org, server, outcome, wouldBe, findings }: AuditLine,
  { keepsCodes }: { keepsCodes: boolean },
): Countable {
  const codes = keepsCodes ? [...new Set(findings.map(({ code }) => code))].sort() : [];
  return { org, server, outcome, wouldBe, findings: codes.map((code) => ({ code })) };
}
