import { decodeHTMLStrict } from "entities/decode";
import { isAt } from "../hit.js";
import { EscapedView, type Escaping, type View } from "./view.js";

const ENTITY = /&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,15});/gi;
const ENTITY_HERE = new RegExp(ENTITY, "iy");

const ENTITIES: Escaping = {
  escapes: ENTITY,
  // A space that does not break parts a name from its value as any other does.
  decode: (entity) => decodeHTMLStrict(entity).replace("\u00a0", " "),
  encode: (mask) => mask.replaceAll('"', "&quot;").replaceAll("'", "&#39;"),
};

const isBracket = (code: number): boolean => code === 0x3c || code === 0x3e;

/** The tags, and the stretches between tags, that hold HTML entities. */
export function entityViews(text: string): View[] {
  const views: View[] = [];
  for (let end = text.indexOf("&"); end !== -1; end = text.indexOf("&", end + 1)) {
    if (!isAt(ENTITY_HERE, text, end)) continue;
    let start = end;
    while (start > 0 && !isBracket(text.charCodeAt(start - 1))) start--;
    while (end < text.length && !isBracket(text.charCodeAt(end))) end++;
    views.push(new EscapedView(text, start, end, ENTITIES));
  }
  return views;
}
