import { expect, onTestFinished, test } from "vitest";
import { ANONYMOUS } from "../../src/checks/check.js";
import { WorkerPool } from "../../src/inspect/worker-pool.js";
import { footprintOf, planMemory } from "../../src/scheduler/memory-plan.js";
import { Scheduler } from "../../src/scheduler/scheduler.js";
import { NOTHING_KNOWN } from "../support/known.js";
import { policyFromText } from "../support/policy.js";
import { gate } from "../support/relay.js";

const MIB = 2 ** 20;
const turn = () => new Promise(setImmediate);

/** A pool whose jobs take their threads, and end when the test says so. */
function poolWith(mebibytes, isShared = true) {
  const { threads } = planMemory(mebibytes * MIB);
  const pool = new WorkerPool({ ...threads, timeoutMs: 60_000 }, () => isShared);
  onTestFinished(() => pool.close());
  const scheduler = new Scheduler();
  const running = new Map();
  const started = [];
  function add(label, name, { heapMib = 1, expectedMs = 1, isWanted = () => true } = {}) {
    const [org, server, caller] = name.split("/");
    const { account } = scheduler.shareOf({ org, path: `/${org}/${server}` }, caller);
    const work = (thread) => {
      const end = gate();
      started.push(label);
      running.set(label, { end: end.open, bytes: footprintOf(thread.heapBytes) });
      expect([...running.values()].reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThanOrEqual(threads.totalBytes);
      return Promise.race([end.opened, thread.exited]).finally(() => running.delete(label));
    };
    return pool.run({ account, heapBytes: heapMib * MIB, expectedMs, isWanted, work });
  }
  const finish = (label) => Promise.resolve(running.get(label).end()).then(turn);
  return { pool, add, finish, started };
}

test.each([512, 2048])("with %i MiB, one organisation's servers cannot take the last thread", async (mebibytes) => {
  const { add, started } = poolWith(mebibytes);
  for (let index = 0; index < 12; index++) add(`a${index}`, `a/server${index}/`, { heapMib: index % 3 ? 1 : 5000 });
  expect(started.length).toBeLessThan(12);
  add("b", "b/one/");
  expect(started.at(-1)).toBe("b");
});

test("an organisation that is alone uses all cores, and its other server still gets a thread", () => {
  const { add, started } = poolWith(2048, false);
  for (let index = 0; index < 8; index++) add(`one${index}`, "a/one/");
  expect(started.length).toBeGreaterThanOrEqual(2);
  add("two", "a/two/");
  expect(started.at(-1)).toBe("two");
});

test("large jobs wait for memory in fair order, and small ones do not keep them waiting", async () => {
  const { add, finish, started } = poolWith(512);
  const large = { heapMib: 5000, expectedMs: 10_000 };
  for (const label of ["a1", "a2", "a3"]) add(label, "a/one/", large);
  add("b1", "b/one/", large);
  for (const label of ["c1", "c2", "c3"]) add(label, "c/one/");
  expect(started).toEqual(["a1", "c1"]);
  // The time that a1 really took is next to nothing, but b has had none at all.
  await finish("a1");
  expect(started.at(-1)).toBe("b1");
  await finish("c1");
  expect(started.at(-1)).toBe("c2");
});

test("an organisation whose job began in the reserve cannot take the rest too", async () => {
  const { add, finish, started } = poolWith(512);
  add("b1", "b/one/");
  add("a1", "a/one/");
  await finish("b1");
  add("a2", "a/one/", { heapMib: 5000 });
  add("b2", "b/one/");
  expect(started).toEqual(["b1", "a1", "b2"]);
});

test("a job that no one waits for is not started, or is stopped", async () => {
  const { add, started } = poolWith(512);
  let isWanted = true;
  const jobs = ["first", "second"].map((label) => add(label, "a/one/", { heapMib: 5000, isWanted: () => isWanted }));
  add("later", "a/one/", { heapMib: 5000 });
  isWanted = false;
  expect(await Promise.all(jobs)).toEqual([{ failure: "unwanted" }, { failure: "unwanted" }]);
  await expect.poll(() => started).toEqual(["first", "later"]);
});

test("heavy jobs leave the thread of light ones warm", async () => {
  const { pool } = poolWith(2048);
  const { account } = new Scheduler().shareOf({ org: "a", path: "/a" });
  const threadOf = async (isLight) => {
    const job = { account, heapBytes: 0, expectedMs: 1, isLight, isWanted: () => true, work: async (thread) => thread };
    const { result } = await pool.run(job);
    await turn();
    return result;
  };
  const [light, heavy] = [await threadOf(true), await threadOf(false)];
  expect(heavy).not.toBe(light);
  expect([(await threadOf(false)) === heavy, (await threadOf(true)) === light]).toEqual([true, true]);
});

test("a job whose heap proves too small is run again with the largest", async () => {
  const { pool } = poolWith(1024);
  const { account } = new Scheduler().shareOf({ org: "a", path: "/a" });
  const bytes = Buffer.from(`{"jsonrpc":"2.0","id":1,"result":[${"{},".repeat(1_200_000)}{}]}`);
  const heaps = [];
  const work = (thread) => heaps.push(thread.heapBytes) && thread.call("parse", new Uint8Array(bytes), 256);
  const outcome = await pool.run({ account, heapBytes: 0, expectedMs: 1, isWanted: () => true, work });
  expect(outcome).toMatchObject({ result: { summary: { id: "1" } } });
  expect(heaps).toEqual([48 * MIB, pool.memory.largestHeap]);
});

test("a check that is no longer wanted gives up, and its thread does the next job in full", async () => {
  const { pool } = poolWith(2048, false);
  const { account } = new Scheduler().shareOf({ org: "a", path: "/a" });
  const rows = Array.from({ length: 5000 }, (_, id) => ({ id, password: `Tr0ub4dor&${id}` }));
  const text = JSON.stringify({ jsonrpc: "2.0", id: 1, result: { structuredContent: { rows } } });
  const context = {
    from: "server",
    policy: policyFromText(""),
    caller: ANONYMOUS,
    known: NOTHING_KNOWN,
    credentials: [],
  };
  const checks = [];
  const checkOnce = async (isLeft) => {
    const work = async (thread) => {
      await thread.call("parse", new TextEncoder().encode(text), 256);
      thread.setUnwanted(isLeft);
      checks.push({ thread, verdict: await thread.check(context) });
    };
    await pool.run({ account, heapBytes: 0, expectedMs: 1, isWanted: () => true, work });
    await turn();
  };
  await checkOnce(true);
  await checkOnce(false);
  const [first, second] = checks;
  expect(first.verdict).toBeUndefined();
  expect(second.thread).toBe(first.thread);
  expect(
    Buffer.from(second.verdict.edited)
      .toString()
      .match(/__REDACTED_/g),
  ).toHaveLength(5000);
});
