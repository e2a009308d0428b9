import { withoutBom } from "../wire/bom.js";
import type { Channel, Packet } from "./channel.js";

type Handler = (packet: Packet, letNextGo: () => void) => Promise<void>;

/**
 * Handles a channel's packets one after another, so that a small message never overtakes a large one. On a pipe, a
 * handler that is about to wait for a peer calls `letNextGo`, because what it waits for arrives on the same pipe.
 * Resolves when the channel has ended, with the handlers that are still at work. A handler must not reject.
 */
export async function readInOrder({ incoming, kind }: Channel, handle: Handler): Promise<Iterable<Promise<void>>> {
  let unfinished: Set<Promise<void>> | undefined;
  for await (const packet of incoming) {
    // RFC 8259 section 8.1: the mark is no part of the JSON, and the official SDKs cannot read a line or event with one.
    if (Buffer.isBuffer(packet.frame)) packet.frame = withoutBom(packet.frame);
    if (kind === "http") await handle(packet, nothing);
    else {
      await new Promise<void>((letNextGo) => {
        const handling = handle(packet, letNextGo).then(() => {
          unfinished?.delete(handling);
          letNextGo();
        });
        unfinished = (unfinished ?? new Set()).add(handling);
      });
    }
  }
  return unfinished ?? [];
}

function nothing(): void {}
