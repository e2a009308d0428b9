import { setImmediate as yieldToTraffic } from "node:timers/promises";
import { organisationFilesIn } from "../compiling/directory.js";
import { type Floor, loadFloor } from "../compiling/floor.js";
import { type LoadOptions, organisationName } from "../compiling/organisation.js";
import { PRESETS } from "../loading/presets.js";
import { collecting, formatProblem, type Problem } from "../loading/problem.js";
import type { OrganisationStatus, Target, Targets } from "../policy.js";
import { type Loaded, type LoadJob, runJob, type SingleSource } from "./load-job.js";
import { LoadThread } from "./load-thread.js";
import type { StampCache } from "./stamps.js";
import { Watched } from "./watched.js";

export type PolicySource = { directory: string } | SingleSource;

/** With `ok` and no revision, the organisation's file was removed. */
export interface Reload {
  org: string;
  ok: boolean;
  revision?: string;
  errors?: readonly string[];
}

export interface OpenOptions extends Pick<LoadOptions, "variables" | "withoutAuth" | "offline"> {
  /** The floor's file. */
  floor?: string | undefined;
  /** Called after each change, once `find` gives the new targets. Not called for the first load. */
  onReload?: ((reload: Reload) => void) | undefined;
}

const POLL_MS = 400;
/** The polling interval grows with the number of organisations, so that its cost per second stays constant. */
const POLL_MS_PER_ORGANISATION = 2;
/** An editor may move a file away before it writes the new one. */
const REMOVAL_MS = 2000;
const SLICE_MS = 10;

interface Entry {
  paths: readonly string[];
  watched: Watched<Loaded>;
  status: OrganisationStatus;
  missingSince?: number | undefined;
}

/** The policies in force, kept in step with their files. */
export class LiveTargets implements Targets {
  version = 0;
  private readonly entries = new Map<string, Entry>();
  private readonly byPath = new Map<string, Target>();
  private readonly thread = new LoadThread();
  private readonly floor: Watched<Floor> | undefined;
  /** What is wrong with the folder or the floor, which concerns every organisation. */
  private sharedErrors: readonly string[] = [];
  private listingProblems: Problem[] = [];
  private onReload: OpenOptions["onReload"];
  private timer: NodeJS.Timeout | undefined;
  private rounds: Promise<void> = Promise.resolve();
  private closed = false;

  constructor(
    private readonly source: PolicySource,
    private readonly options: OpenOptions,
  ) {
    const { floor, variables } = options;
    const offline = options.withoutAuth || options.offline;
    this.floor =
      floor === undefined ? undefined : new Watched((files) => loadFloor(floor, { variables, offline, files }));
    this.floor?.open();
    if (this.floor?.error) throw this.floor.error;
    for (const [org, paths] of this.list()) {
      const entry = this.add(org, paths);
      entry.watched.open();
      if (entry.watched.error && !("directory" in source)) throw entry.watched.error;
      this.publish(entry);
    }
    this.onReload = options.onReload;
    if (floor !== undefined || "directory" in source || !PRESETS.includes(source.policy ?? "baseline")) this.schedule();
  }

  find(path: string): Target | "unavailable" | undefined {
    const target = this.byPath.get(path);
    if (target) return target;
    const org = /^\/([^/]+)\/[^/]+\/mcp$/.exec(path)?.[1] ?? "";
    const entry =
      "directory" in this.source ? this.entries.get(org) : path === "/mcp" && this.entries.values().next().value;
    return entry && entry.status.revision === undefined ? "unavailable" : undefined;
  }

  organisations(): readonly OrganisationStatus[] {
    return [...this.entries.values()].map(({ status }) => status);
  }

  /** Reads every file now, without waiting for it to settle. */
  reload(): Promise<void> {
    return this.enqueue(true);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
    this.thread.unref();
  }

  private schedule(): void {
    if (this.closed) return;
    const isWaiting = this.floor?.isWaiting || [...this.entries.values()].some(({ watched }) => watched.isWaiting);
    const delay = isWaiting ? POLL_MS : Math.max(POLL_MS, this.entries.size * POLL_MS_PER_ORGANISATION);
    this.timer = setTimeout(() => this.enqueue(false).finally(() => this.schedule()), delay).unref();
  }

  private enqueue(atOnce: boolean): Promise<void> {
    const round = this.rounds.then(() => this.round(atOnce)).finally(() => this.thread.end());
    this.rounds = round.catch(() => {});
    return round;
  }

  private async round(atOnce: boolean): Promise<void> {
    const cache: StampCache = new Map();
    const update = (watched: Watched<unknown>): Promise<void> => (atOnce ? watched.refresh() : watched.poll(cache));
    const floorBefore = this.floor?.value?.policy.id;
    if (this.floor) await update(this.floor);
    const floorChanged = this.floor?.value?.policy.id !== floorBefore;
    this.followListing(atOnce);
    this.sharedErrors = [...this.listingProblems, ...(this.floor?.error?.problems ?? [])].map((p) => formatProblem(p));

    let sliceStart = performance.now();
    for (const entry of this.entries.values()) {
      if (this.closed) return;
      if (floorChanged) await entry.watched.rebuild();
      if (entry.missingSince === undefined && this.listingProblems.length === 0) await update(entry.watched);
      if (this.closed) return;
      this.publish(entry);
      if (performance.now() - sliceStart < SLICE_MS) continue;
      await yieldToTraffic();
      cache.clear();
      sliceStart = performance.now();
    }
  }

  private list(): Map<string, string[]> {
    if ("directory" in this.source) return organisationFilesIn(this.source.directory, this.floor?.value);
    const { policy = "baseline" } = this.source;
    return new Map([[organisationName(policy), [policy]]]);
  }

  private followListing(atOnce: boolean): void {
    this.listingProblems = [];
    const listing = collecting(this.listingProblems, () => this.list());
    if (listing === undefined) return;
    for (const [org, paths] of listing) {
      const entry = this.entries.get(org) ?? this.add(org, paths);
      if (paths.join() !== entry.paths.join()) entry.watched.invalidate();
      entry.paths = paths;
      entry.missingSince = undefined;
    }
    for (const [org, entry] of this.entries) {
      if (listing.has(org)) continue;
      entry.missingSince ??= performance.now();
      if (!atOnce && performance.now() - entry.missingSince < REMOVAL_MS) continue;
      this.entries.delete(org);
      this.replaceTargets(entry, []);
      this.onReload?.({ org, ok: true });
    }
  }

  private add(org: string, paths: readonly string[]): Entry {
    const { variables, withoutAuth, offline } = this.options;
    const job = (): LoadJob => ({
      source: "directory" in this.source ? { paths: entry.paths } : this.source,
      options: { variables, withoutAuth, offline, floor: this.floor?.value },
    });
    // If the revision is unchanged, keep the old target objects and with them their caches.
    const orUnchanged = ({ revision, targets }: Loaded): Loaded => ({
      revision,
      targets: revision === entry.status.revision ? entry.status.targets : targets,
    });
    const watched = new Watched(
      (files) => orUnchanged(runJob(job(), files)),
      async (earlier) => {
        const outcome = await this.thread.attempt(job(), earlier);
        return { ...outcome, value: outcome.value && orUnchanged(outcome.value) };
      },
    );
    const entry: Entry = { paths, watched, status: { org, revision: undefined, errors: [], targets: [] } };
    this.entries.set(org, entry);
    return entry;
  }

  private replaceTargets({ status }: Entry, targets: readonly Target[]): void {
    this.version++;
    for (const { path } of status.targets) this.byPath.delete(path);
    for (const target of targets) this.byPath.set(target.path, target);
  }

  private publish(entry: Entry): void {
    const { value, error } = entry.watched;
    const { org, revision: before, errors: errorsBefore } = entry.status;
    const errors = [...(error?.lines ?? []), ...this.sharedErrors];
    if (value?.revision === before && errors.join("\n") === errorsBefore.join("\n")) return;
    this.replaceTargets(entry, value?.targets ?? []);
    entry.status = { org, revision: value?.revision, errors, targets: value?.targets ?? [] };
    const ok = errors.length === 0;
    this.onReload?.({ org, ok, ...(value && { revision: value.revision }), ...(!ok && { errors }) });
  }
}
