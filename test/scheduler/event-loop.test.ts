import { expect, test } from "vitest";
import { OUT_OF_TURN, spend, withinAllowance } from "../../src/scheduler/allowance.js";
import { EventLoop } from "../../src/scheduler/event-loop.js";
import { Scheduler } from "../../src/scheduler/scheduler.js";

/** A scheduler whose clock moves only when a job says what it costs. */
function onPaper() {
  let now = 0;
  const scheduler = new Scheduler(undefined, new EventLoop(() => now));
  const order: string[] = [];
  const shareOf = (name) => {
    const [org, server, caller] = name.split("/");
    return scheduler.shareOf({ org, path: `/${org}/${server}` }, caller);
  };
  const run = (name, ms) =>
    shareOf(name).run(() => {
      now += ms;
      order.push(name);
    });
  /** Each stream sends its next job when its last is done. Gives each name's part of the time, in percent. */
  async function compete(streams: [string, number][], totalMs = 4000) {
    const used = {};
    const end = now + totalMs;
    const flood = async ([name, ms]) => {
      while (now < end) {
        await run(name, ms);
        used[name] = (used[name] ?? 0) + (100 * ms) / totalMs;
      }
    };
    await Promise.all(streams.map(flood));
    return used;
  }
  return { scheduler, order, run, compete, shareOf, pass: (ms) => (now += ms) };
}

const about = (percent) => expect.toSatisfy((value) => Math.abs(value - percent) < 2.5);

test("time is shared by organisation, then server, then caller, however many streams each has", async () => {
  const many = Array.from({ length: 30 }, () => ["a/one/ada", 1]);
  const used = await onPaper().compete([...many, ["a/one/bo", 1], ["a/two/ada", 1], ["b/one/ada", 1]]);
  expect(used).toEqual({
    "a/one/ada": about(12.5),
    "a/one/bo": about(12.5),
    "a/two/ada": about(25),
    "b/one/ada": about(50),
  });
});

test("shares go by what jobs cost, not by their number", async () => {
  const used = await onPaper().compete([
    ["a/one/", 20],
    ["b/one/", 0.5],
  ]);
  expect(used).toEqual({ "a/one/": about(50), "b/one/": about(50) });
});

test("one who is alone has all the time, and owes nothing for it later", async () => {
  const { compete } = onPaper();
  await compete([["b/one/", 1]], 10);
  expect(await compete([["a/one/", 1]])).toEqual({ "a/one/": about(100) });
  const used = await compete([
    ["a/one/", 1],
    ["b/one/", 1],
  ]);
  expect(used).toEqual({ "a/one/": about(50), "b/one/": about(50) });
});

test("a newcomer goes ahead of a backlog, and each caller's jobs keep their order", async () => {
  const { run, order, shareOf } = onPaper();
  const sequence = [];
  const backlog = Array.from({ length: 100 }, (_, index) => [
    run("a/one/", 30),
    shareOf("a/one/").run(() => sequence.push(index)),
  ]);
  await Promise.all([...backlog.flat(), run("b/one/", 1)]);
  expect(order.indexOf("b/one/")).toBe(1);
  expect(sequence).toEqual([...Array(100).keys()]);
});

test("a light organisation's calls are done within a turn, while a busy one has used up each slice", async () => {
  const { run, order, compete } = onPaper();
  await Promise.all([compete([["a/one/", 2]], 200), run("b/one/", 1)]);
  await new Promise(setImmediate);
  order.length = 0;
  const backlog = Array.from({ length: 10 }, () => run("a/one/", 2));
  await backlog[1];
  const calls = Array.from({ length: 8 }, () => run("b/one/", 0.5));
  await new Promise(setImmediate);
  expect(order.filter((name) => name === "b/one/")).toHaveLength(8);
  expect(order.filter((name) => name === "a/one/").length).toBeLessThan(5);
  await Promise.all([...backlog, ...calls]);
});

test.each([5, 8, 20])("%i organisations that each use little cannot crowd out one with a backlog", async (count) => {
  const { compete } = onPaper();
  const light = Array.from({ length: count }, (_, index) => [`light${index}/one/`, 2]);
  const used = await compete([...light, ...Array(4).fill(["busy/one/", 2])]);
  expect(used["busy/one/"]).toEqual(about(100 / (count + 1)));
});

test("reading its sockets uses up a busy organisation's slice, like its jobs", async () => {
  const { run, shareOf, compete } = onPaper();
  await Promise.all([compete([["a/one/", 2]], 200), run("b/one/", 1)]);
  await new Promise(setImmediate);
  await new Promise(setImmediate);
  expect(run("a/one/", 0)).toBeUndefined();
  shareOf("a/one/").chargeForReading(2 ** 20);
  const waiting = run("a/one/", 0);
  expect(waiting).toBeInstanceOf(Promise);
  await waiting;
});

test("sockets and timers get their turn during a flood", async () => {
  const { compete, order } = onPaper();
  let jobsBefore: number;
  setImmediate(() => (jobsBefore = order.length));
  await compete([["a/one/", 1]], 1000);
  expect(jobsBefore).toBeLessThan(50);
});

test("while connections arrive, turns are kept short, but work still goes on", async () => {
  const { run, order, scheduler, pass } = onPaper();
  const backlog = Array.from({ length: 200 }, () => run("a/one/", 10));
  for (let connections = 0; connections < 100; connections++) {
    scheduler.loop.noteConnection();
    pass(0.1);
    await new Promise(setImmediate);
  }
  expect(order.length).toBeGreaterThan(2);
  expect(order.length).toBeLessThan(10);
  await Promise.all(backlog);
});

test("a job that throws in its turn rejects, and the rest go on", async () => {
  const { run, shareOf, scheduler } = onPaper();
  run("a/one/", 50);
  const failing = shareOf("a/one/").run(() => JSON.parse("{"));
  await expect(failing).rejects.toThrow(SyntaxError);
  await run("a/one/", 7);
  await new Promise(setImmediate);
  expect(scheduler.organisations.get("a").usage.loop).toMatchObject({ jobs: 3, busyMs: 57 });
});

test("work that runs out of its allowance gives no result, even if it swallows the interruption", () => {
  const swallowing = () => {
    try {
      spend(1e9);
    } catch {}
    return "half done";
  };
  expect(withinAllowance(1000, swallowing)).toBe(OUT_OF_TURN);
  expect(swallowing()).toBe("half done");
  // Little work is never interrupted, however late it is.
  expect(withinAllowance(-1, () => spend(100) ?? "done")).toBe("done");
  expect(() => withinAllowance(1000, () => JSON.parse("{"))).toThrow(SyntaxError);
});
