import { execFileSync } from "node:child_process";
import { afterEach, expect, test, vi } from "vitest";
import { relaySettingsFrom } from "../../src/proxy/flags/relay-settings.js";
import { besideStreams, footprintOf, planMemory } from "../../src/scheduler/memory-plan.js";
import { DensityCounter } from "../../src/wire/density.js";

const MIB = 2 ** 20;
afterEach(() => vi.restoreAllMocks());

test.each([384, 512, 1024, 2048, 16_384])("the parts of %i MiB add up to no more", (mebibytes) => {
  const { plannedBytes, threads } = planMemory(mebibytes * MIB);
  expect(plannedBytes).toBeLessThanOrEqual(mebibytes * MIB);
  expect(footprintOf(threads.largestHeap) + threads.reservedBytes).toBeLessThanOrEqual(threads.totalBytes);
});

test("the default follows the container, and a flag for one part changes only that part", () => {
  vi.spyOn(process, "constrainedMemory").mockReturnValue(1024 * MIB);
  const warnings = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const plain = relaySettingsFrom({});
  expect(plain).toMatchObject({ memoryBytes: 1024 * MIB, bufferBytes: 128 * MIB, cacheBytes: 64 * MIB });
  expect(relaySettingsFrom({ memory: "512MiB" }).bufferBytes).toBe(64 * MIB);
  expect(relaySettingsFrom({ "max-buffered": "1MiB" })).toEqual({ ...plain, bufferBytes: MIB });
  expect(warnings).not.toHaveBeenCalled();
  const large = relaySettingsFrom({ "inspect-memory": "1GiB" });
  expect([large.workerLimits.largestHeap, large.bufferBytes]).toEqual([1024 * MIB, plain.bufferBytes]);
  expect(warnings).toHaveBeenCalledWith(expect.stringContaining("more than the container's limit of 1024MiB"));
  expect(() => relaySettingsFrom({ memory: "512" })).toThrow("--memory takes a size");
});

const ITEMS = ["{}", "[[[[[[]]]]]]", "1.5", '"#"', '{"k#":1}', '{"33":1}', '{ "9999":1}', '{"id":#,"name":"서울 #"}'];

test("what is counted of a message is about what V8 takes for it or more, however it is cut", () => {
  const make = (item) => `[${Array.from({ length: 50_000 }, (_, index) => item.replaceAll("#", index))},"\\""]`;
  const script = `console.log(JSON.stringify(${JSON.stringify(ITEMS)}.map((item) => {
    const bytes = Buffer.from((${make})(item)); globalThis.kept = 0; gc();
    const before = process.memoryUsage().heapUsed, text = bytes.toString();
    globalThis.kept = [text, JSON.parse(text)]; gc();
    return process.memoryUsage().heapUsed - before })))`;
  const taken = JSON.parse(execFileSync(process.execPath, ["--expose-gc", "-e", script], { encoding: "utf8" }));
  for (const [index, item] of ITEMS.entries()) {
    const bytes = Buffer.from(make(item));
    const [whole, cut] = [new DensityCounter(), new DensityCounter()];
    whole.push(bytes);
    for (let at = 0; at < bytes.length; at += 4099) cut.push(bytes.subarray(at, at + 4099));
    expect(whole.parsedBytes, item).toBeGreaterThan(0.9 * taken[index]);
    expect(whole.parsedBytes, item).toBeLessThan(6 * taken[index]);
    expect(cut.parsedBytes / whole.parsedBytes, item).toBeCloseTo(1, 2);
  }
});

test("open streams take their memory from the threads, down to one small thread and the reserve", () => {
  const { threads } = planMemory(2048 * MIB);
  expect(besideStreams(threads, 100)).toBe(threads);
  const beside = besideStreams(threads, 10_000);
  expect((threads.totalBytes - beside.totalBytes) / MIB).toBe(432);
  expect(footprintOf(beside.largestHeap) + beside.reservedBytes).toBeLessThanOrEqual(beside.totalBytes);
  expect(besideStreams(threads, 1e6)).toMatchObject({ largestHeap: 48 * MIB, reservedBytes: footprintOf(48 * MIB) });
  const byHand = planMemory(2048 * MIB, { largestHeap: 500 * MIB }).threads;
  expect(besideStreams(byHand, 1e6).largestHeap).toBe(500 * MIB);
});
