import type { Computation } from "../../inspect/computation.js";
import type { Summary } from "../../inspect/summary.js";
import {
  decodeHeaderValue,
  encodeHeaderValue,
  type Headers,
  nameParameter,
  PARAM_PREFIX,
  parameterHeaders,
} from "../../protocol/mcp-headers.js";
import { spend } from "../../scheduler/allowance.js";
import { type Json, objectAt } from "../../wire/json.js";
import { textAt } from "../../wire/json-text.js";

type Request = Pick<Summary, "method" | "protocol">;

/** The headers that go with a host's message from 2026-07-28 on. `given` are those that the host sent, if it sent any. */
export const mirroring: Computation<
  [request: Request, definition: string | undefined, given: Headers | undefined],
  Headers
> = {
  file: "dist/relay/http/mirroring.js",
  name: "mirroring",
  run(bytes, request, definition, given) {
    const text = bytes.toString();
    const mirrored = mirroredHeaders(request, text, definition);
    return given ? remirrored(given, mirrored, text) : mirrored;
  },
};

function mirroredHeaders({ method, protocol }: Request, text: string, definition: string | undefined): Headers {
  const valueAt = (key: string): Json => JSON.parse(textAt(text, "params", key) ?? "null");
  const parameter = nameParameter(method);
  const name = parameter && valueAt(parameter);
  spend((definition?.length ?? 0) / 10);
  const schema = method === "tools/call" && definition ? objectAt(JSON.parse(definition), "inputSchema") : undefined;
  return {
    ...(protocol === undefined ? {} : { "mcp-protocol-version": encodeHeaderValue(protocol) }),
    ...(method === undefined ? {} : { "mcp-method": encodeHeaderValue(method) }),
    ...(typeof name === "string" ? { "mcp-name": encodeHeaderValue(name) } : {}),
    ...(schema && JSON.stringify(schema).includes("x-mcp-header")
      ? parameterHeaders(schema, valueAt("arguments"))
      : {}),
  };
}

/** Gives each mirroring header the value that the body now has. A parameter that the body lacks is dropped. */
function remirrored(given: Headers, mirrored: Headers, text: string): Headers {
  const headers = { ...given };
  for (const [name, value] of Object.entries(given)) {
    if (name !== "mcp-name" && !name.startsWith(PARAM_PREFIX)) continue;
    const current = mirrored[name];
    if (current !== undefined) headers[name] = current;
    else if (!text.includes(JSON.stringify(decodeHeaderValue(value)).slice(1, -1))) delete headers[name];
  }
  return headers;
}
