import { setTimeout as sleep } from "node:timers/promises";
import type { ResultName } from "./results.ts";

/** One host of the noisy organisation. */
export interface NoisyHost {
  /** Opens a notification stream, and keeps it until the end. */
  listen(server: string, reads: boolean): Promise<void>;
  ask(
    server: string,
    result: ResultName | "stalled",
    options?: { args?: object; leavesAfterMs?: number },
  ): Promise<void>;
  editPolicy(): void;
}

interface Noise {
  title: string;
  hosts: number;
  /** What each host does, again and again. */
  act(host: NoisyHost, index: number): Promise<void>;
}

const eitherServer = (index: number): string => (index % 2 === 0 ? "one" : "two");
const LONG_LIST = Array.from({ length: 5000 }, (_, index) => index);

/** What one organisation can do, all within the limits, that could hurt another. */
export const NOISES = {
  idle: { title: "Nothing", hosts: 1, act: () => sleep(100) },
  notifications: { title: "10 streams at full speed", hosts: 10, act: (host) => host.listen("one", true) },
  unread: { title: "100 streams that nobody reads", hosts: 100, act: (host) => host.listen("one", false) },
  passwords: { title: "8 callers, 254 KB of passwords", hosts: 8, act: (host) => host.ask("one", "passwords") },
  rules: { title: "200 rules, 1,000 tools", hosts: 1, act: (host) => host.ask("rules200", "thousandTools") },
  "more-rules": { title: "2,000 rules, 500 tools", hosts: 1, act: (host) => host.ask("rules2000", "fiveHundredTools") },
  cel: {
    title: "4 callers, a CEL rule that takes 1 s",
    hosts: 4,
    act: (host) => host.ask("slowrule", "empty", { args: { items: LONG_LIST } }),
  },
  nested: { title: "2 servers, 12 MB nested", hosts: 2, act: (host, index) => host.ask(eitherServer(index), "nested") },
  stalled: { title: "20 results that stop halfway", hosts: 20, act: (host) => host.ask("one", "stalled") },
  leaving: {
    title: "8 hosts that leave 4 MB results",
    hosts: 8,
    act: (host) => host.ask("one", "fourMegabytes", { leavesAfterMs: 500 }),
  },
  arrays: {
    title: "2 results of 30 MiB, nested arrays",
    hosts: 2,
    act: (host, index) => host.ask(eitherServer(index), "hugeNested"),
  },
  objects: {
    title: "6 results of 30 MiB, [{},{},…]",
    hosts: 6,
    act: (host, index) => host.ask(eitherServer(index), "hugeObjects"),
  },
  text: {
    title: "6 results of 30 MiB, text",
    hosts: 6,
    act: (host, index) => host.ask(eitherServer(index), "hugeText"),
  },
  rows: { title: "2 results of 100,000 passwords", hosts: 2, act: (host) => host.ask("one", "hundredThousandRows") },
  reloads: {
    title: "Edits of its 2,200 rules",
    hosts: 1,
    async act(host) {
      host.editPolicy();
      await sleep(3000);
      await host.ask("rules2000", "empty");
    },
  },
} satisfies Record<string, Noise>;

export type NoiseName = keyof typeof NOISES;

const CONDITIONS = [
  (index: number) => `tool.name == "retired_${index}"`,
  (index: number) => `tool.name.endsWith("_${index}0") && user.id != "ada"`,
  (index: number) => `tool.name.matches("^drop_(old|new)_${index}$")`,
  (index: number) => `"team${index}" in user.groups && tool.annotations.destructiveHint`,
];

/** The noisy organisation's policy. */
export function noisyPolicy(url: string): object {
  const withRules = (count: number): object => ({
    url,
    tools: {
      rules: Array.from({ length: count }, (_, index) => ({
        id: `r${index}`,
        action: "deny",
        when: CONDITIONS[index % CONDITIONS.length]?.(index),
      })),
    },
  });
  const when = "args.items.exists(a, args.items.exists(b, a + b < 0))";
  const slowrule = { url, tools: { rules: [{ id: "slow", action: "deny", when }] } };
  return { servers: { one: { url }, two: { url }, rules200: withRules(200), rules2000: withRules(2000), slowrule } };
}
