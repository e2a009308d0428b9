import { isAt } from "../hit.js";
import { type Notation, readDocuments } from "./documents.js";
import { readRecordNear } from "./nearby-documents.js";
import type { Reader } from "./reader.js";

/** A cookie's value takes at most 4 KiB (RFC 6265, section 6.1). */
const COOKIE_REACH = 4200;

/** Whether a key stands here, with a key `value` before it or just after it. */
function isCookieAttribute(text: string, at: number): boolean {
  if (!isAt(/\w+["']?:/y, text, at)) return false;
  const before = text.slice(Math.max(0, at - COOKIE_REACH), at);
  return /value["']?: |value":/i.test(before) || isAt(/\w+["']?:[^{}]{1,200}value["']?:/iy, text, at);
}

/** Keys and values that say that something beside them is secret, though no name does. */
const MARKERS: readonly [cues: string[], pattern: RegExp | ((text: string, at: number) => boolean), only?: Notation][] =
  [
    [
      ["secret"],
      /(?<=kind["']?:\s{0,8}["']?)Secret\b|(?<=\b(?:is_?)?)secret["']?\s{0,8}[:=]\s{0,8}true|(?<=type["']?:\s{0,8}["']?)secret/iy,
    ],
    [
      ["opaque", "kubernetes.io/", "securestring", "concealed", '"password', ": password"],
      /(?:"|: )?(?<=(?:type|format)["']?\s{0,8}[:=]\s{0,8}["']?)/iy,
    ],
    [["sensitive", "masked", "secured", "noecho"], /(?<![a-z](?<!is))\w+["']?\s{0,40}[:=]\s{0,8}(?:true|[[{])/iy],
    [["httponly", "http_only", "samesite", "domain"], isCookieAttribute],
    [[".vault.azure", "/versions/"], /\.vault\.azure\.net\/secrets\/|(?<=\/secrets\/[\w-]{1,255})\/versions\//y],
    [["kty"], /kty["']?:/y],
    [["]{"], /\]\{[\w,.]{1,1024}\}:\r?\n/y, "tables"],
    [["- - "], /(?<=(?:rows|data|values|records):[\s\d→]{1,48})- - /y, "outline"],
    [["keyname"], /keyName["']?:/y],
    [["keyname"], /KeyName {2,200}\w/y, "tables"],
    [["varcharvalue"], /VarCharValue["']:/y, "brackets"],
    [["securestring"], /(?<=[|│,\t ])SecureString {0,200}[|│,\t ]/y, "tables"],
    [["domain"], /(?<=value {0,200}[|│,\t ] {0,200})domain {0,200}[|│,\t ]/iy, "tables"],
  ];

export const MARKER_READERS: readonly Reader[] = MARKERS.map(([cues, pattern, only]) => ({
  cues,
  read(scan, cue) {
    if (only ? scan.hasDone(only) : scan.hasDone("brackets") && scan.hasDone("outline")) return scan.text.length;
    if (!(pattern instanceof RegExp ? isAt(pattern, scan.text, cue.start) : pattern(scan.text, cue.start)))
      return cue.start;
    if (only) readDocuments(scan, only);
    else readRecordNear(scan, cue.start);
    return cue.start;
  },
}));
