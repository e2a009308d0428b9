import { LRUCache } from "lru-cache";
import type { Known, ListKind, RequestSummary } from "../checks/check.js";
import { INLINE_BYTES } from "../inspect/computation.js";
import { type Listing, RESOURCE_BYTES } from "../inspect/listing.js";
import { rowOf } from "../protocol/table.js";
import { parsedSizeOf } from "../wire/density.js";
import type { JsonObject } from "../wire/json.js";
import { ENTRY_OVERHEAD, List, type PageRequest } from "./list.js";
import { shortKey } from "./short-key.js";
import { SkillFolders } from "./skill-folders.js";

/** Parsed definitions are kept up to this much, for one list of tools. */
const PARSED_BYTES = 8 * 1024 * 1024;
const EMPTY_BYTES = 4096;
const ALL_BYTES = 64 * 1024 * 1024;
const MAX_CATALOGUES = 4096;

/** How often a server has said that each list has changed. Its catalogues for different kinds of host share this. */
type Changes = Record<ListKind, number>;

const noChanges = (): Changes => ({ tools: 0, prompts: 0, skills: 0 });

/** What one server has listed for one kind of host, credential and session. If it is forgotten, it is listed again. */
export class Catalogue {
  /** Sallyport's own listings that are under way. Other requests wait for these and start none. */
  readonly fetching = new Map<ListKind, Promise<boolean>>();
  private readonly lists = {
    tools: new List(() => this.changes.tools),
    prompts: new List(() => this.changes.prompts),
    skills: new List(() => this.changes.skills),
  };
  private readonly skills = new SkillFolders();
  private readonly parsedTools = new WeakMap<readonly string[], JsonObject>();
  private readonly resourceBytes = new Map<string, number>();
  private readonly listings = new Map<string, JsonObject>();
  private listingBytes = 0;

  constructor(
    readonly changes: Changes = noChanges(),
    private readonly onResize: () => void = () => {},
  ) {}

  get bytes(): number {
    const { tools, prompts } = this.lists;
    return EMPTY_BYTES + tools.heldBytes + prompts.heldBytes + this.skills.bytes + this.listingBytes;
  }

  isWhole(kind: ListKind): boolean {
    return this.lists[kind].isWhole;
  }

  known(request: RequestSummary | undefined): Known {
    const { tools, prompts } = this.lists;
    const kind = rowOf(request?.method)?.names?.[0]?.kind;
    const isCall = kind === "tools";
    const definitions = isKept(kind) ? this.lists[kind].current.entries.get(request?.name ?? "") : undefined;
    const isToolUnread = isCall && definitions?.some(({ length }) => length > INLINE_BYTES);
    return {
      tool: isCall && definitions && !isToolUnread ? this.parsed(definitions) : undefined,
      isToolUnread,
      definitions: definitions ?? [],
      // A host could make the server leave a tool out of a list, to hide its annotations from a rule. So only
      // Sallyport's own listing proves that a tool is absent.
      toolsListed: tools.isWhole && (!isCall || definitions !== undefined || tools.current.isOwn),
      promptsListed: prompts.isWhole,
      skillsListed: this.lists.skills.isWhole,
      servesSkills: this.skills.bytes > 0,
      skill: request?.method === "resources/read" ? this.skills.kindAround(request.name ?? "") : undefined,
      views: tools.current.views,
      listings: this.listings,
    };
  }

  /** `request` is the one that the listing answers. Without it, a new definition counts as a change for every host. */
  learn(listing: Listing, request: PageRequest | undefined): void {
    for (const kind of ["tools", "prompts"] as const) {
      const definitions = listing[kind];
      if (definitions === undefined) continue;
      if (request?.method === `${kind}/list`) this.lists[kind].addPage(request, definitions, listing);
      else if (this.lists[kind].differsFrom(definitions)) this.changes[kind]++;
    }
    if (listing.skills) {
      this.skills.learn(listing.skills);
      // The folders are kept apart, because `skills/get` also shows skills that no list has.
      if (request?.method === "skills/list") this.lists.skills.addPage(request, [], listing);
    }
    for (const { uri, meta, bytes } of listing.resources) {
      this.forgetResource(uri);
      if (meta === undefined) continue;
      this.listings.set(uri, meta);
      this.resourceBytes.set(uri, bytes + ENTRY_OVERHEAD);
      this.listingBytes += bytes + ENTRY_OVERHEAD;
    }
    for (const oldest of this.listings.keys()) {
      if (this.listingBytes <= RESOURCE_BYTES) break;
      this.forgetResource(oldest);
    }
    this.onResize();
  }

  /** For a server that has no such list, or no page at `cursor`. */
  learnEmpty(kind: ListKind, cursor?: string): void {
    const listing = {
      tools: undefined,
      prompts: undefined,
      skills: undefined,
      views: [],
      resources: [],
      nextCursor: undefined,
    };
    this.learn({ ...listing, [kind]: [] }, { method: `${kind}/list`, cursor, isOwn: true });
  }

  noteNotification(method: string | undefined): void {
    const kind = rowOf(method)?.changes;
    if (isKept(kind)) this.changes[kind]++;
  }

  private parsed(definitions: readonly string[]): JsonObject {
    const known = this.parsedTools.get(definitions);
    if (known) return known;
    const text = definitions.at(-1) as string;
    const tool: JsonObject = JSON.parse(text);
    const { current } = this.lists.tools;
    if (current.parsedBytes > PARSED_BYTES) return tool;
    this.parsedTools.set(definitions, tool);
    current.parsedBytes += parsedSizeOf(text);
    this.onResize();
    return tool;
  }

  private forgetResource(uri: string): void {
    this.listingBytes -= this.resourceBytes.get(uri) ?? 0;
    this.resourceBytes.delete(uri);
    this.listings.delete(uri);
  }
}

function isKept(kind: string | undefined): kind is "tools" | "prompts" {
  return kind === "tools" || kind === "prompts";
}

export class Catalogues {
  // Each catalogue is wrapped in an object, because the cache recomputes a size only when it is given a new value.
  private readonly byKey: LRUCache<string, { catalogue: Catalogue }>;
  private readonly changes = new LRUCache<string, Changes>({ max: MAX_CATALOGUES });

  constructor(maxSize = ALL_BYTES) {
    this.byKey = new LRUCache({
      max: MAX_CATALOGUES,
      maxSize,
      // One catalogue always fits, since a call cannot be judged without it.
      sizeCalculation: ({ catalogue }) => Math.min(catalogue.bytes, maxSize),
    });
  }

  /** `context` is what a stateless request says about its host. A server may list other tools for another host. */
  for(server: string, context: string | undefined): Catalogue {
    let changes = this.changes.get(server);
    if (!changes) {
      changes = noChanges();
      this.changes.set(server, changes);
    }
    const key = context === undefined ? server : `${server}\n${shortKey(context)}`;
    const held = this.byKey.get(key)?.catalogue;
    if (held?.changes === changes) return held;
    const catalogue: Catalogue = new Catalogue(changes, () => this.byKey.set(key, { catalogue }));
    this.byKey.set(key, { catalogue });
    return catalogue;
  }
}
