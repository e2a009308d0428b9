import type { Account, Processor } from "./account.js";

interface Entry<Job> {
  job: Job;
  account: Account;
  since: number;
}

/** What waits under one account: its children that have waiting jobs or, for a caller, the jobs. */
interface Branch<Job> {
  children: Map<Account, Branch<Job>>;
  entries: Set<Entry<Job>>;
  since: number;
}

const always = (): boolean => true;
const newBranch = <Job>(since: number): Branch<Job> => ({ children: new Map(), entries: new Set(), since });

/**
 * Jobs that wait for a processor, in the order of start-time fair queueing (Goyal, Vin and Cheng, 1996) at each level
 * of the tree. The organisation that has had the least time goes next, then that one's server, then that one's caller.
 * So an organisation gains nothing from having more servers, callers or jobs, and nothing from having been idle.
 */
export class FairQueue<Job> {
  private readonly root = newBranch<Job>(0);

  constructor(
    private readonly processor: Processor,
    private readonly now: () => number = () => performance.now(),
  ) {}

  get isEmpty(): boolean {
    return this.root.children.size === 0;
  }

  /** How many have waiting jobs. */
  get organisations(): number {
    return this.root.children.size;
  }

  /** For how long the organisation has had some job waiting. Undefined if it has none. */
  backlogMsOf(organisation: Account): number | undefined {
    const branch = this.root.children.get(organisation);
    return branch && this.now() - branch.since;
  }

  /** Returns a function that takes the job out again, and says whether it was still waiting. */
  add(account: Account, job: Job): () => boolean {
    let branch = this.root;
    for (const member of account.line) {
      let below = branch.children.get(member);
      if (!below) {
        below = newBranch(this.now());
        branch.children.set(member, below);
        const usage = member.usage[this.processor];
        usage.virtualTime = Math.max(usage.virtualTime, member.parent.usage[this.processor].clock);
      }
      branch = below;
    }
    const entry = { job, account, since: this.now() };
    branch.entries.add(entry);
    return () => this.remove(entry, this.root, 0);
  }

  /** Takes out the first job that `canStart`, which is asked about them in order. */
  take(canStart: (job: Job, account: Account) => boolean = always): Entry<Job> | undefined {
    return this.takeOut(this.find(this.root, canStart));
  }

  /** Takes out the organisation's first job, even if it is another's turn. */
  takeOf(organisation: Account): Entry<Job> | undefined {
    const branch = this.root.children.get(organisation);
    return branch && this.takeOut(this.find(branch, always), this.leadOf(organisation) > 0);
  }

  /** The next in order, of the organisations that have waiting jobs and are chosen. */
  firstOrganisation(isChosen: (organisation: Account) => boolean = always): Account | undefined {
    return this.nextChild(this.root, isChosen);
  }

  /** How much more time an organisation has had than the one whose turn it is. */
  leadOf(organisation: Account): number {
    const first = this.firstOrganisation();
    if (!first) return 0;
    const { virtualTime } = organisation.usage[this.processor];
    // One that has been idle starts level with whoever was served last.
    const clock = this.root.children.has(organisation) ? 0 : (organisation.parent?.usage[this.processor].clock ?? 0);
    return Math.max(virtualTime, clock) - first.usage[this.processor].virtualTime;
  }

  /** Notes that a job starts. Call it directly for one that did not have to wait. */
  start(account: Account, isOutOfTurn = false): void {
    for (const member of account.line) {
      const usage = member.usage[this.processor];
      const above = member.parent.usage[this.processor];
      usage.virtualTime = Math.max(usage.virtualTime, above.clock);
      // Moving the clock would take from those who were passed over what they are owed.
      if (!isOutOfTurn || member !== account.organisation) above.clock = usage.virtualTime;
      usage.jobs++;
    }
  }

  /** Adds time that a job took. `advanceMs` is what `advance` has counted for it beforehand. */
  charge(account: Account, ms: number, advanceMs = 0): void {
    for (const member of account.line) {
      const usage = member.usage[this.processor];
      usage.virtualTime += ms - advanceMs;
      usage.busyMs += ms;
    }
  }

  /** Counts a running job's expected time, so that its account does not also win the next turns while it runs. */
  advance(account: Account, ms: number): void {
    for (const member of account.line) member.usage[this.processor].virtualTime += ms;
  }

  private find(branch: Branch<Job>, canStart: (job: Job, account: Account) => boolean): Entry<Job> | undefined {
    for (const entry of branch.entries) if (canStart(entry.job, entry.account)) return entry;
    for (let passedOver: Set<Account> | undefined; ; ) {
      const next = this.nextChild(branch, (child) => !passedOver?.has(child));
      if (!next) return undefined;
      const entry = this.find(branch.children.get(next) as Branch<Job>, canStart);
      if (entry) return entry;
      passedOver = (passedOver ?? new Set()).add(next);
    }
  }

  /** Of the children that have waiting jobs and are chosen, the one that has had the least time. */
  private nextChild({ children }: Branch<Job>, isChosen: (child: Account) => boolean): Account | undefined {
    const timeOf = (account: Account): number => account.usage[this.processor].virtualTime;
    let next: Account | undefined;
    for (const child of children.keys()) if ((!next || timeOf(child) < timeOf(next)) && isChosen(child)) next = child;
    return next;
  }

  private takeOut(entry: Entry<Job> | undefined, isOutOfTurn = false): Entry<Job> | undefined {
    if (!entry) return undefined;
    this.remove(entry, this.root, 0);
    this.start(entry.account, isOutOfTurn);
    return entry;
  }

  private remove(entry: Entry<Job>, branch: Branch<Job>, level: number): boolean {
    const member = entry.account.line[level];
    if (!member) return branch.entries.delete(entry);
    const below = branch.children.get(member);
    if (!below || !this.remove(entry, below, level + 1)) return false;
    member.usage[this.processor].waitedMs += this.now() - entry.since;
    if (below.children.size + below.entries.size === 0) branch.children.delete(member);
    return true;
  }
}
