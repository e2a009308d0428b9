import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { unlimitedShare } from "../../src/scheduler/scheduler.js";
import { FrameCollector } from "../../src/wire/frame.js";
import { LARGE_BYTES } from "../../src/wire/large-buffer.js";

const MIB = 2 ** 20;
const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** No two pieces of it are alike, so a piece in the wrong place shows. */
function messageOf(bytes) {
  const counts = Buffer.from(Uint32Array.from({ length: Math.floor(bytes / 8) }, (_, index) => index).buffer);
  return Buffer.from(`{"jsonrpc":"2.0","result":"${counts.toString("hex")}","id":7}`);
}

function collected(message, maxBytes) {
  const share = unlimitedShare();
  const collector = new FrameCollector({ share, maxBytes: () => maxBytes });
  for (let at = 0, count = 0; at < message.length; count++) {
    const size = [65_536, 1, 30_011, 1400][count % 4];
    collector.add(message.subarray(at, at + size));
    at += size;
  }
  const frame = collector.take();
  expect(share.budget.used).toBe(0);
  return frame;
}

test.each([
  ["just as it becomes large", LARGE_BYTES],
  ["while its first chunks are being moved", LARGE_BYTES + MIB],
  ["after that", 2 * LARGE_BYTES],
  ["while it is moved to a larger buffer", 35 * MIB],
])("a frame that ends %s is whole, and one that is discarded then keeps its id", (_when, bytes) => {
  const message = messageOf(bytes);
  expect(hashOf(collected(message, Number.POSITIVE_INFINITY))).toBe(hashOf(message));
  expect(collected(message, bytes)).toMatchObject({ overflow: "size", envelope: { kind: "response", id: "7" } });
});
