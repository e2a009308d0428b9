import { contextHitAt, type Finder, type Hit, type Range, rangeAt } from "../hit.js";
import { NAMED_SECRET, withoutMasks } from "../mask.js";

// A tool returns a presigned URL so that it is used. What signs it is scoped to one object and a short time.

const PRESIGNED_URL = "presigned-url";
const URLS = /https?:(?:\\?\/){2}[^\s"'`<>]+/g;
const NEXT = String.raw`(?:[?&]|&amp;|\\u0026)`;
const SIGNED = new RegExp(
  `${NEXT}(?:X-(?:Amz|Goog|Oss)-Signature|Signature|sig|tempauth)=|/object/(?:upload/)?sign/|${NEXT}alt=media|^https://[\\w.-]{1,64}\\.githubusercontent\\.com/`,
  "i",
);
const PARAMETERS = new RegExp(
  `${NEXT}(?:(X-(?:Amz|Goog|Oss)-Signature|Signature|sig|tempauth|(?:X-(?:Amz|Oss)-)?Security-Token|token|jwt)|X-(?:Amz|Goog|Oss)-Credential|(?:AWS|OSS)AccessKeyId)=((?:[^&#\\\\)]|\\\\/){1,8192})`,
  "gi",
);
/** What a signature's parameters set off. Any other token in such a URL is still a secret. */
const SIGNING_DETECTORS = new Set([NAMED_SECRET, "jwt", "aws-access-key", "alibaba-access-key"]);

function signingParameters(text: string): (Range & { isProof: boolean })[] {
  const found: (Range & { isProof: boolean })[] = [];
  for (const url of text.matchAll(URLS)) {
    if (!url[0].includes("?") || !SIGNED.test(url[0])) continue;
    for (const { 0: whole, 1: proof, 2: value = "", index } of url[0].matchAll(PARAMETERS)) {
      const end = url.index + index + whole.length;
      found.push({ start: end - value.length, end, isProof: proof !== undefined });
    }
  }
  return found;
}

export function withoutSigningParameters(text: string, hits: Hit[]): Hit[] {
  if (!text.includes("?") || !hits.some((hit) => SIGNING_DETECTORS.has(hit.detector))) return hits;
  const parameters = signingParameters(text);
  return hits.filter((hit) => hit.isCopy || !(SIGNING_DETECTORS.has(hit.detector) && rangeAt(parameters, hit.start)));
}

export const findPresigned: Finder = (text, hits) => {
  if (!text.includes("?")) return;
  for (const { start, end, isProof } of signingParameters(text)) {
    if (isProof && withoutMasks(text.slice(start, end)) !== "")
      hits.push(contextHitAt(text, start, end, PRESIGNED_URL));
  }
};
