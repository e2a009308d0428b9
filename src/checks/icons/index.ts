import type { CodeEntry, Finding } from "../../findings/finding.js";
import { META } from "../../protocol/protocol.js";
import { eachProtocolObject } from "../../protocol/walk.js";
import { itemsAt, type Json, type JsonPath, stringAt } from "../../wire/json.js";
import type { Message } from "../../wire/message.js";
import { plainUrl } from "../../wire/origin-pattern.js";
import type { Check } from "../check.js";
import { mayRunScript } from "./svg.js";

const ICON_CODES = {
  "icon.unsafe_source": {
    severity: "low",
    section: "policy",
    meaning: "An icon was dropped, because its source is neither an https URL nor an image's data: URI.",
    remedy: "Ask the server's author to serve it over https, or as a data:image/ URI.",
    exception: "none: not policy",
  },
  "icon.script": {
    severity: "medium",
    section: "policy",
    meaning: "An icon was dropped, because it is an SVG that holds script or could hide some.",
    remedy: "Ask the server's author for a PNG, or for an SVG in UTF-8 that only draws.",
    exception: "none: not policy",
  },
} satisfies Record<string, CodeEntry>;

type IconCode = keyof typeof ICON_CODES;

const ICON_KEYS = [
  ["icons", "src"],
  ["icons", "mimeType"],
];
const IMAGE_DATA = /^data:(image\/[^,]*),/i;

/** Drops the icons that could do more than show a picture. What they belong to stays. */
export const icons: Check<IconCode> = {
  codes: ICON_CODES,
  section: "policy",
  ignoresPlainResults: true,
  reliesOn: {
    params: ["clientInfo", "tools"],
    result: ["serverInfo"],
    meta: [META.clientInfo, META.serverInfo],
    implementation: ICON_KEYS,
    definition: ICON_KEYS,
    resource: ICON_KEYS,
    block: ICON_KEYS,
  },
  run: ({ message }) =>
    iconsIn(message).flatMap(({ path, value, owner }): Finding[] => {
      const code = faultOf(value);
      return code ? [{ code, path, subject: owner, edits: [{ op: "remove", path }] }] : [];
    }),
};

export interface Icon {
  path: JsonPath;
  value: Json;
  /** The URI or the name of what it belongs to. */
  owner: string | undefined;
}

/** The icons of every object of the protocol. A member named `icons` in a tool's data is not one. */
export function iconsIn(message: Message): Icon[] {
  const found: Icon[] = [];
  eachProtocolObject(message, (object, path) => {
    if (object.icons === undefined) return;
    const owner = stringAt(object, "uri") ?? stringAt(object, "uriTemplate") ?? stringAt(object, "name");
    for (const [index, value] of itemsAt(object.icons).entries())
      found.push({ path: [...path, "icons", index], value, owner });
  });
  return found;
}

function faultOf(icon: Json): IconCode | undefined {
  const source = stringAt(icon, "src") ?? "";
  const [head, type] = IMAGE_DATA.exec(source) ?? [];
  if (head === undefined || type === undefined)
    return plainUrl(source)?.protocol === "https:" ? undefined : "icon.unsafe_source";
  // As a browser reads it: tabs and line breaks go first, then percent escapes, then base64.
  const body = percentDecoded(source.slice(head.length).replace(/[\t\n\r]/g, ""));
  const isBase64 = /;\s*base64\s*$/i.test(type.replace(/[\t\n\r]/g, ""));
  const bytes = isBase64 ? Buffer.from(body.toString("latin1"), "base64") : body;
  // A host may go by either type, or by the content.
  const types = `${type} ${stringAt(icon, "mimeType")}`;
  const isMarkup = /svg|xml|html/i.test(types) || /^(?:\xef\xbb\xbf)?\s*</.test(bytes.toString("latin1"));
  return isMarkup && mayRunScript(bytes, type) ? "icon.script" : undefined;
}

function percentDecoded(text: string): Buffer {
  const bytes = Buffer.from(text).toString("latin1");
  return Buffer.from(
    bytes.replace(/%([\da-f]{2})/gi, (_escape, hex: string) => String.fromCharCode(Number.parseInt(hex, 16))),
    "latin1",
  );
}
