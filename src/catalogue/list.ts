import { LRUCache } from "lru-cache";
import type { Definition, Listing } from "../inspect/listing.js";

/** A server can change a tool without saying so. This is how long a decision may rest on the old definition. */
const FRESH_MS = 60_000;
const MAX_BYTES = 16 * 1024 * 1024;
export const ENTRY_OVERHEAD = 128;

/** The request that a page answers. `isOwn` marks one of Sallyport's own. */
export interface PageRequest {
  method?: string;
  cursor?: string;
  mayFilter?: boolean;
  isOwn?: boolean;
}

/** What one series of pages has listed. */
class Version {
  /** The JSON text of each definition, by name. A server can list a name more than once. */
  entries = new Map<string, string[]>();
  views = new Set<string>();
  bytes = 0;
  /** What those of its definitions take that are kept parsed. */
  parsedBytes = 0;
  nextCursor: string | undefined;

  /** `changes` is how many changes the server had announced at the first page. */
  constructor(
    readonly changes: number,
    readonly isOwn: boolean,
  ) {}

  add(page: readonly Definition[], views: readonly string[]): void {
    for (const { name, text } of page) {
      if (!this.entries.get(name)?.push(text)) this.entries.set(name, [text]);
      this.bytes += text.length + ENTRY_OVERHEAD;
    }
    for (const view of views) this.views.add(view);
  }
}

/** Complete lists by their sizes, for as long as some catalogue has them. */
const complete = new LRUCache<string, WeakRef<Version["entries"]>>({ max: 1024 });

/** A server lists the same to nearly all its sessions, and many are never ended. One copy serves them all. */
function shared({ entries, bytes }: Version): Version["entries"] {
  const key = `${entries.size} ${bytes}`;
  const known = complete.get(key)?.deref();
  if (known && isSame(known, entries)) return known;
  complete.set(key, new WeakRef(entries));
  return entries;
}

/** What became of lists of one page. A page whose verdict was cached comes again as the same array. */
const ofOnePage = new WeakMap<readonly Definition[], Pick<Version, "entries" | "views" | "bytes">>();

function isSame(one: Version["entries"], other: Version["entries"]): boolean {
  const others = other.entries();
  for (const [name, texts] of one) {
    const [otherName, otherTexts = []] = others.next().value ?? [];
    if (name !== otherName || texts.length !== otherTexts.length) return false;
    if (texts.some((text, index) => text !== otherTexts[index])) return false;
  }
  return true;
}

/** A server's tools or its prompts: the last complete list, and the lists whose pages are still arriving. */
export class List {
  current = new Version(0, false);
  private completedAt: number | undefined;
  /** Sallyport's own pages are kept apart, so that a host that is paging at the same time cannot break their order. */
  private readonly arriving: { own?: Version; hosts?: Version } = {};

  constructor(private readonly changes: () => number) {}

  /** Whether `current` is complete and recent, and the server has shown no sign of a change since. */
  get isWhole(): boolean {
    const { completedAt } = this;
    return (
      completedAt !== undefined && this.current.changes === this.changes() && performance.now() - completedAt < FRESH_MS
    );
  }

  get heldBytes(): number {
    return (
      this.current.bytes +
      this.current.parsedBytes +
      (this.arriving.own?.bytes ?? 0) +
      (this.arriving.hosts?.bytes ?? 0)
    );
  }

  /** Whether a page has a definition that the last complete list does not. */
  differsFrom(page: readonly Definition[]): boolean {
    const texts = new Set(
      [...new Set(page.map(({ name }) => name))].flatMap((name) => this.current.entries.get(name) ?? []),
    );
    return page.some(({ text }) => !texts.has(text));
  }

  addPage(request: PageRequest, page: readonly Definition[], { views, nextCursor }: Listing): void {
    const { cursor, mayFilter, isOwn = false } = request;
    const isOnePage = cursor === undefined && nextCursor === undefined;
    const known = isOnePage ? ofOnePage.get(page) : undefined;
    if (known?.entries !== this.current.entries && this.isWhole && this.differsFrom(page)) this.completedAt = undefined;
    if (mayFilter) return;
    const by = isOwn ? "own" : "hosts";
    if (cursor === undefined) this.arriving[by] = new Version(this.changes(), isOwn);
    const version = this.arriving[by];
    if (version === undefined || version.nextCursor !== cursor) return;
    if (known) Object.assign(version, known);
    else version.add(page, views);
    version.nextCursor = nextCursor;
    if (nextCursor === undefined || version.bytes > MAX_BYTES) this.arriving[by] = undefined;
    if (nextCursor !== undefined || version.bytes > MAX_BYTES) return;
    // A host's slow listing, begun before a change, must not replace a list that was fetched after it.
    if (version.changes !== this.changes() && this.isWhole) return;
    if (!known) version.entries = shared(version);
    if (isOnePage && !known)
      ofOnePage.set(page, { entries: version.entries, views: version.views, bytes: version.bytes });
    this.current = version;
    this.completedAt = performance.now();
  }
}
