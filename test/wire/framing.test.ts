import { createParser } from "eventsource-parser";
import fc from "fast-check";
import { expect, test } from "vitest";
import { unlimitedShare } from "../../src/scheduler/scheduler.js";
import { isDiscarded } from "../../src/wire/frame.js";
import { LineFramer, toLine } from "../../src/wire/lines.js";
import { encodeEvent, SseFramer } from "../../src/wire/sse.js";
import { anyCuts, cutUp, holds } from "../support/fuzz.js";
import { writtenJson } from "./written-json.js";

const limitsOf = (maxBytes) => ({ maxBytes: () => maxBytes, share: unlimitedShare() });
const piece = fc.constantFrom(
  ...["data:", "data: ", "data", "id: 1", "event: x", "retry: 5", ":", " ", "a", "한", "datum: b", "long ".repeat(7)],
  ...["\n", "\n", "\r", "\r\n", "\n\n"],
);
const stream = fc.array(piece, { maxLength: 40, size: "max" }).map((pieces) => `${pieces.join("")}\n\n`);

/** What the official clients' parser gives a host. */
function asHostsRead(text) {
  const events = [];
  createParser({ onEvent: (event) => events.push(event) }).feed(text);
  return events;
}

function framed(text, cuts) {
  const events = [];
  const limits = limitsOf(1e6);
  const framer = new SseFramer(limits, (event) => events.push(event));
  for (const chunk of cutUp(Buffer.from(text), cuts)) framer.push(chunk);
  framer.end();
  expect(limits.share.budget.used).toBe(0);
  return events;
}

test("an event of too many lines is too large, and the events around it are read", () => {
  const events = [];
  const framer = new SseFramer(limitsOf(2 ** 25), (event) => events.push(event));
  const eventOf = (lines) => `${"data: 1\n".repeat(lines)}\n`;
  const bytes = Buffer.from([200_000, 300_000, 200_000].map(eventOf).join(""));
  for (let at = 0; at < bytes.length; at += 65_536) framer.push(bytes.subarray(at, at + 65_536));
  expect(events.map(({ data }) => data.overflow ?? data.length)).toEqual([399_999, "size", 399_999]);
});

test("however a stream is cut, we read the data that a host reads, and keep every byte", () => {
  holds(
    fc.property(stream, anyCuts, (text, cuts) => {
      const events = framed(text, cuts);
      expect(events.flatMap(({ data }) => data?.toString() ?? [])).toEqual(asHostsRead(text).map(({ data }) => data));
      expect(Buffer.concat(events.map(({ raw }) => raw)).toString()).toBe(text);
    }),
  );
});

test.each([5, 40])("a line of %i MiB comes out whole, or is discarded with its envelope", (mebibytes) => {
  const line = Buffer.from(`{"jsonrpc":"2.0","result":"${"0123456789".repeat((mebibytes * 2 ** 20) / 10)}","id":7}`);
  for (const maxBytes of [line.length, line.length - 100]) {
    const lines = [];
    const limits = limitsOf(maxBytes);
    const framer = new LineFramer(limits, (frame) => lines.push(frame));
    for (let at = 0; at < line.length; at += 70_001) framer.push(line.subarray(at, at + 70_001));
    framer.endLine();
    expect(isDiscarded(lines[0]) ? lines[0].envelope.id : lines[0].equals(line)).toBe(maxBytes === line.length || "7");
    expect(limits.share.budget.used).toBe(0);
  }
});

test("any mix of relayed and rewritten events reads the same to a host, but for line breaks", () => {
  holds(
    fc.property(stream, anyCuts, fc.infiniteStream(fc.boolean()), (text, cuts, isRewritten) => {
      const sent = framed(text, cuts).map(({ raw, otherLines, data }) =>
        isRewritten.next().value ? encodeEvent(otherLines, data) : raw,
      );
      const onOneLine = (event) => ({ ...event, data: event.data.replaceAll("\n", " ") });
      expect(asHostsRead(Buffer.concat(sent).toString()).map(onOneLine)).toEqual(asHostsRead(text).map(onOneLine));
    }),
  );
});

test("a byte order mark does not hide the first event", () => {
  expect(framed("\uFEFFdata: a\n\n", [1, 2])[0].data.toString()).toBe("a");
});

test("however lines are cut, each comes out whole, or is discarded alone if it is too long", () => {
  const line = fc.string({ unit: fc.constantFrom("a", "한", "{", '"'), minLength: 1, maxLength: 20, size: "max" });
  holds(
    fc.property(fc.array(line), anyCuts, (lines, cuts) => {
      const read = [];
      const limits = limitsOf(20);
      const framer = new LineFramer(limits, (frame) => read.push(isDiscarded(frame) ? null : frame.toString()));
      for (const chunk of cutUp(Buffer.from(lines.join("\n \n")), cuts)) framer.push(chunk);
      framer.endLine();
      expect(read).toEqual(lines.map((text) => (Buffer.byteLength(text) > 20 ? null : text)));
      expect(limits.share.budget.used).toBe(0);
    }),
  );
});

test("any message becomes one line with the same value", () => {
  holds(
    fc.property(writtenJson.object, (text) => {
      const line = toLine(Buffer.from(text)).toString();
      expect(line).toMatch(/^[^\r\n]*\n$/);
      expect(JSON.parse(line)).toEqual(JSON.parse(text));
    }),
  );
});
