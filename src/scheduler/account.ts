/** What takes time: the event loop, and the worker threads. */
export type Processor = "loop" | "threads";

/** An account's use of one processor. Times are in milliseconds. */
export class Usage {
  jobs = 0;
  busyMs = 0;
  waitedMs = 0;
  /** Its place in the order among its siblings: the time that it has had, less what it left unused while idle. */
  virtualTime = 0;
  /** The virtual time of the child that was served last. */
  clock = 0;
  /** For an organisation on the event loop: by when a light one would have earned all the time that it has had. */
  earnedAt = 0;
}

/** A node in the tree of those who share the process: the process, an organisation, a server, or a caller. */
export class Account {
  readonly usage: Record<Processor, Usage> = { loop: new Usage(), threads: new Usage() };
  /** This account and those above it, without the process's own. For a caller: organisation, server, caller. */
  readonly line: readonly Member[];
  heldBytes = 0;
  /** How many of its children hold any bytes. */
  holders = 0;

  constructor(readonly parent?: Account) {
    this.line = parent ? [...parent.line, this as Member] : [];
  }

  get organisation(): Account {
    return this.line[0] ?? this;
  }

  get server(): Account {
    return this.line[1] ?? this;
  }
}

/** Any account but the process's own. */
export type Member = Account & { readonly parent: Account };
