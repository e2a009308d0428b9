import { canonicalUri, uriReadings, withoutAuthorityDetails } from "../wire/uri.js";
import { matchesPattern, PatternIndex } from "./patterns.js";
import type { AccessLists } from "./settings.js";

/** The setting that keeps a name out, relative to its section: `["deny", 2]` is the third entry of `deny`. */
export type Denial = readonly ["deny", number] | readonly ["allow" | "narrowedTo"];

/** A list up to this long is searched faster without an index. */
const SHORT_LIST = 8;

/** Wraps `derive` so that it runs once for each list. */
function perList<Derived>(derive: (patterns: readonly string[]) => Derived): (patterns: readonly string[]) => Derived {
  const derived = new WeakMap<readonly string[], Derived>();
  return (patterns) => {
    if (!derived.has(patterns)) derived.set(patterns, derive(patterns));
    return derived.get(patterns) as Derived;
  };
}

const indexOf = perList((patterns) => new PatternIndex(patterns));
const foldedOf = perList((patterns) => patterns.map(foldCase));
const canonicalOf = perList((patterns) => patterns.map(canonicalUri));
const readingsOf = perList((patterns) =>
  patterns.includes("*") ? undefined : patterns.flatMap((pattern) => [pattern, ...uriReadings(pattern)]),
);

/** The position of the first pattern that matches, or infinity. */
function firstMatch(patterns: readonly string[], text: string): number {
  if (patterns.length > SHORT_LIST)
    return indexOf(patterns)
      .matching(text)
      .reduce((first, position) => Math.min(first, position), Infinity);
  const position = patterns.findIndex((pattern) => matchesPattern(pattern, text));
  return position === -1 ? Infinity : position;
}

/** For lists that grant something: the name has to match as written. */
export function matchesAny(patterns: readonly string[], name: string): boolean {
  return firstMatch(patterns, name) !== Infinity;
}

/**
 * For lists that restrict something. Some servers look names up without regard to letter case or surrounding space,
 * so `Delete_user ` must meet the same restrictions as `delete_user`. Returns the pattern's index, or -1.
 */
export function findRestriction(patterns: readonly string[], name: string): number {
  if (patterns.length === 0) return -1;
  const first = Math.min(firstMatch(patterns, name), firstMatch(foldedOf(patterns), foldCase(name.trim())));
  return first === Infinity ? -1 : first;
}

/**
 * Makes text comparable without regard to case. It goes through upper case so that "ſ" equals "s" and the Kelvin sign
 * equals "k", as they do in Go and Java.
 */
export function foldCase(text: string): string {
  return /^[\0-\x7f]*$/.test(text) ? text.toLowerCase() : text.toUpperCase().toLowerCase().replaceAll("ς", "σ");
}

export function nameDenial(lists: AccessLists, name: string): Denial | undefined {
  const denied = findRestriction(lists.deny, name);
  if (denied !== -1) return ["deny", denied];
  if (lists.narrowedTo && !matchesAny(lists.narrowedTo, name)) return ["narrowedTo"];
  return matchesAny(lists.allow, name) ? undefined : ["allow"];
}

/**
 * For URI lists that grant something: the URI has to match however a server might read it, for example percent-decoded
 * or with `..` resolved.
 */
export function matchesUri(patterns: readonly string[], uri: string): boolean {
  const accepted = readingsOf(patterns);
  return !accepted || uriReadings(uri).every((reading) => matchesAny(accepted, reading));
}

/** A URI is denied if any way of reading it matches `deny`, in any letter case and with or without a trailing slash. */
export function uriDenial(lists: AccessLists, uri: string): Denial | undefined {
  if (lists.deny.length > 0) {
    const canonical = canonicalOf(lists.deny);
    for (const reading of new Set([
      uri,
      ...uriReadings(uri).flatMap((read) => [read, withoutAuthorityDetails(read)]),
    ])) {
      for (const spelling of [reading, reading.endsWith("/") ? reading.slice(0, -1) : `${reading}/`]) {
        const denied = Math.max(findRestriction(lists.deny, spelling), findRestriction(canonical, spelling));
        if (denied !== -1) return ["deny", denied];
      }
    }
  }
  if (lists.narrowedTo && !matchesUri(lists.narrowedTo, uri)) return ["narrowedTo"];
  return matchesUri(lists.allow, uri) ? undefined : ["allow"];
}
