import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { NOISES, type NoiseName } from "../neighbours/noise.ts";
import { addNoisyOrganisation, makeNoise } from "../neighbours/noisy-organisation.ts";
import { callSteadily } from "../neighbours/quiet-organisation.ts";
import { namesFlag } from "../support/flags.ts";
import { Host } from "../support/host.ts";
import { startServe } from "../support/processes.ts";
import { scratchFolder } from "../support/scratch.ts";
import type { Upstream } from "../support/start-upstream.ts";
import { figure, median, percentile } from "../support/statistics.ts";
import { peakMebibytesOf } from "../support/usage.ts";
import { options } from "./options.ts";
import { printTable, type Target } from "./report.ts";

const QUIET_PATH = "/quiet/one/mcp";
const CALL_EVERY_MS = 10;
const WARM_UP_MS = 2000;

/** One organisation makes each kind of noise in turn, while another's calls are timed. All in one process. */
export async function noisyNeighbours(upstream: Upstream): Promise<Target[]> {
  const noises = namesFlag("noise", options.noise, NOISES);
  const policies = scratchFolder();
  writeFileSync(join(policies, "quiet.yaml"), JSON.stringify({ servers: { one: { url: upstream.url } } }));
  const noisyServer = await addNoisyOrganisation(policies);
  const targets: Target[] = [];
  for (const mebibytes of options.memory) targets.push(...(await underSetting(mebibytes, policies, noises)));
  await noisyServer.stop();
  return targets;
}

async function underSetting(mebibytes: number, policies: string, noises: readonly NoiseName[]): Promise<Target[]> {
  const audit = join(scratchFolder(), "audit.jsonl");
  const sallyport = await startServe(["--policies", policies, "--audit", audit, "--memory", `${mebibytes}MiB`]);
  const host = new Host(sallyport.origin);
  await callSteadily(host, QUIET_PATH, CALL_EVERY_MS, sleep(WARM_UP_MS));
  const rows: string[][] = [];
  const worst = { p99: 0, refused: 0, peak: 0 };
  for (const name of noises) {
    const stop = await makeNoise(sallyport.origin, name, policies);
    const samples = await callSteadily(host, QUIET_PATH, CALL_EVERY_MS, sleep(options.rounds * options.seconds * 1000));
    const endings = await stop();
    const times = samples.map(({ milliseconds }) => milliseconds);
    const problems = samples.flatMap(({ problem }) => problem ?? []);
    if (problems[0]) console.log(`Beside ${name}, a wrong answer: ${problems[0]}`);
    const [p99, peak] = [percentile(times, 0.99), peakMebibytesOf(sallyport.pid)];
    rows.push([NOISES[name].title, ...[median(times), p99, problems.length, peak].map(figure), endings]);
    worst.p99 = Math.max(worst.p99, p99);
    worst.peak = Math.max(worst.peak, peak);
    worst.refused += problems.length;
  }
  await host.close();
  await sallyport.stop();
  const setting = `--memory ${mebibytes}MiB`;
  printTable([`In A, with ${setting}`, "B p50 ms", "B p99 ms", "B refused", "Peak MiB", "A got"], rows);
  return [
    { what: `Beside a noisy organisation, ${setting}: worst p99`, measured: worst.p99, limit: 100, unit: "ms" },
    { what: "  calls refused", measured: worst.refused, limit: 0, unit: "" },
    { what: "  peak resident memory", measured: worst.peak, limit: mebibytes, unit: "MiB" },
  ];
}
