import { LRUCache } from "lru-cache";
import { foldedSchemeOf } from "../policy/combined-names.js";
import { PatternIndex } from "../policy/patterns.js";
import type { Entry } from "./entries.js";
import { audienceKey, type Visit } from "./visit.js";

const CURRENT_MS = 60_000;
const CACHE_BYTES = 32 * 2 ** 20;
const BYTES_FOR_A_NAME = 64;
const MOST_TEMPLATES = 200;
const LONGEST_TEMPLATE = 256;

/** The names or URIs in one list of one member. */
export interface Names {
  all: ReadonlySet<string>;
  /** Those whose visibility admits apps. */
  forApps: ReadonlySet<string>;
  /** The apps that tools name. */
  views: ReadonlySet<string>;
  /** Those of the URIs that it lists or names. */
  schemes: ReadonlySet<string>;
  /** For a list of templates: the URIs that they cover. */
  covered?: PatternIndex | undefined;
}

/** What each member lists for a caller. It only says where to send a request: the member's relay judges that request. */
export class Directory {
  private readonly lists = new LRUCache<string, { names: Names; at: number }>({ maxSize: CACHE_BYTES });
  private readonly fetching = new Map<string, Promise<Names>>();

  /** A member that cannot be listed keeps what it last claimed, so that no other can take its URIs while it is down. */
  of(
    visit: Visit,
    member: string,
    method: string,
    fetch: () => Promise<Entry[]>,
    maxAgeMs = CURRENT_MS,
  ): Names | Promise<Names> {
    const key = keyOf(visit, member, method);
    const known = this.lists.get(key);
    if (known && performance.now() - known.at < maxAgeMs) return known.names;
    const fetching =
      this.fetching.get(key) ??
      fetch()
        .then(
          (entries) => this.keep(key, namesIn(method, entries)),
          () => this.keep(key, known?.names ?? namesIn(method, [])),
        )
        .finally(() => this.fetching.delete(key));
    this.fetching.set(key, fetching);
    return fetching;
  }

  /** For a list that was whole on its first page. */
  learn(visit: Visit, member: string, method: string, entries: readonly Entry[]): void {
    this.keep(keyOf(visit, member, method), namesIn(method, entries));
  }

  /** For a member that has just failed to give this list, and is not to be waited for a second time. */
  keepLast(visit: Visit, member: string, method: string): void {
    const key = keyOf(visit, member, method);
    this.keep(key, this.lists.get(key)?.names ?? namesIn(method, []));
  }

  outdate(visit: Visit, member: string): void {
    for (const method of ["tools/list", "prompts/list", "resources/list", "resources/templates/list"]) {
      const known = this.lists.get(keyOf(visit, member, method));
      if (known) known.at = Number.NEGATIVE_INFINITY;
    }
  }

  private keep(key: string, names: Names): Names {
    const size = [...names.all, ...names.views].reduce((sum, name) => sum + name.length + BYTES_FOR_A_NAME, 1024);
    this.lists.set(key, { names, at: performance.now() }, { size });
    return names;
  }
}

function keyOf(visit: Visit, member: string, method: string): string {
  return `${audienceKey(visit, member)}\n${method}`;
}

function namesIn(method: string, entries: readonly Entry[]): Names {
  const nameOf = ({ name }: Entry): string[] => (name === undefined ? [] : [name]);
  const forApps = entries.filter(({ isForApps }) => isForApps);
  const all = entries.flatMap(nameOf);
  const views = method === "tools/list" ? entries.flatMap(({ uris }) => uris.map(({ uri }) => uri)) : [];
  return {
    all: new Set(all),
    forApps: new Set(forApps.flatMap(nameOf)),
    views: new Set(views),
    schemes: new Set((method.startsWith("resources/") ? all : views).map(foldedSchemeOf)),
    covered: method === "resources/templates/list" ? indexOfTemplates(all) : undefined,
  };
}

/**
 * Each URI of each other member is tried on these. So of a long template, or of very many, only the text before the
 * first variable counts, which takes one look-up. That can only make more URIs contested.
 */
function indexOfTemplates(templates: readonly string[]): PatternIndex {
  const patterns = templates.map((template) =>
    templates.length > MOST_TEMPLATES || template.length > LONGEST_TEMPLATE
      ? `${template.slice(0, LONGEST_TEMPLATE).split(/[{*]/, 1)[0]}*`
      : template.replace(/\{[^{}]*\}/g, "*"),
  );
  return new PatternIndex([...new Set(patterns)]);
}
