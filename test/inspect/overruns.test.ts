import { expect, onTestFinished, test, vi } from "vitest";
import { Overruns } from "../../src/inspect/overruns.js";
import { Account } from "../../src/scheduler/account.js";

test("an overrun foretells only that caller's next messages of its size, and only for a second", () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const [overruns, ada, bo] = [new Overruns(), new Account(), new Account()];
  overruns.note(ada, 200_000);
  expect([190_000, 100_000].map((bytes) => overruns.foretell(ada, bytes))).toEqual([true, false]);
  expect(overruns.foretell(bo, 200_000)).toBe(false);
  vi.advanceTimersByTime(1001);
  expect(overruns.foretell(ada, 200_000)).toBe(false);
  overruns.note(ada, 500);
  expect(overruns.foretell(ada, 500)).toBe(false);
});
