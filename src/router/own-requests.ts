import { randomUUID } from "node:crypto";
import { ChannelFailure } from "../relay/channel.js";
import type { Json, JsonObject } from "../wire/json.js";
import type { Exchange } from "./exchange.js";
import { needsSignIn, type Outgoing, type Reply } from "./member-line.js";

// The router's own messages to a member, and what it makes of the replies.

/** From 2026-07-28 on it says which host asks, as the host's own request did. */
export function ownRequest({ summary }: Exchange, method: string, params: JsonObject = {}): Outgoing {
  const id = `sallyport-${randomUUID()}`;
  const meta = summary.context === undefined ? {} : { _meta: JSON.parse(summary.context) };
  const frame = Buffer.from(JSON.stringify({ jsonrpc: "2.0", id, method, params: { ...params, ...meta } }));
  return { frame, id: JSON.stringify(id), method };
}

export function ownNotification(method: string): Outgoing {
  return { frame: Buffer.from(JSON.stringify({ jsonrpc: "2.0", method })), method };
}

/** Why a member could not be reached, or gave no JSON-RPC answer. */
export function failureOf({ answer, failure, status, signInUrl }: Reply): ChannelFailure | undefined {
  const isSignedOut = failure?.code === "upstream.unauthorized" || failure?.code === "auth.expired";
  if (isSignedOut && signInUrl !== undefined) return needsSignIn(signInUrl);
  if (failure || answer) return failure;
  return new ChannelFailure("upstream.invalid", true, status ? `The server answered HTTP ${status}.` : undefined);
}

/** Throws the reply's failure. */
export function answerIn(reply: Reply): Buffer {
  const failure = failureOf(reply);
  if (failure) throw failure;
  return reply.answer?.frame as Buffer;
}

/** `refusal` is the finding's code, if the error is a refusal by the member's relay. */
export async function errorIn({ computing }: Exchange, answer: Buffer): Promise<{ code?: Json; refusal?: Json }> {
  const [code, decision, refusal] = await computing.valuesIn(
    answer,
    ["error", "code"],
    ["error", "data", "decision"],
    ["error", "data", "code"],
  );
  return { code, refusal: decision && refusal };
}
