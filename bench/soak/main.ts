import { setTimeout as sleep } from "node:timers/promises";
import type { NoiseName } from "../neighbours/noise.ts";
import { makeNoise } from "../neighbours/noisy-organisation.ts";
import { callSteadily, type Sample } from "../neighbours/quiet-organisation.ts";
import { numberFlag, readFlags } from "../support/flags.ts";
import { Host, inParallel } from "../support/host.ts";
import { figure, median, percentile } from "../support/statistics.ts";
import { peakMebibytesOf, usageOf } from "../support/usage.ts";
import { summariseAudit } from "./audit.ts";
import { makeCall } from "./caller.ts";
import { deploy, PATHS } from "./deployment.ts";
import { HeldStreams } from "./held-streams.ts";
import { visit } from "./visitors.ts";

const CALLERS = 32;
/** The run has this many steps. Each begins with a killed upstream and an edited policy. */
const STEPS = 40;
/** The noisy organisation makes one of these in each step, so each quarter of the run has them all. */
const NOISES: readonly NoiseName[] = [
  "notifications",
  "unread",
  "passwords",
  "more-rules",
  "cel",
  "nested",
  "stalled",
  "leaving",
  "arrays",
  "objects",
];
const QUIET_CALL_EVERY_MS = 50;
const QUIET_P99_MS = 100;
const DEADLINE_MINUTES = 40;
const ALLOWED_GROWTH = 1.1;
const PROBLEMS_SHOWN = 5;

const flags = readFlags(
  `Usage: npm run soak -- [FLAGS]

  --calls N     tool calls in all (default: 200000)
  --streams N   notification streams held open meanwhile (default: 2000)
  --rate N      calls a second, at most (default: 400)
  --noise S     seconds of each step for which the noisy organisation is active (default: 10)
  --memory MIB  Sallyport's --memory (default: 2048)`,
  {
    calls: { type: "string", default: "200000" },
    streams: { type: "string", default: "2000" },
    rate: { type: "string", default: "400" },
    noise: { type: "string", default: "10" },
    memory: { type: "string", default: "2048" },
  },
);
const rate = numberFlag("rate", flags.rate, 1, 100_000);
const noiseMs = 1000 * numberFlag("noise", flags.noise, 0, 600);
const mebibytes = numberFlag("memory", flags.memory, 128, 65_536);
const calls = Math.floor(numberFlag("calls", flags.calls, 1000, 2_000_000));
const streamCount = Math.floor(numberFlag("streams", flags.streams, 0, 5000));

setTimeout(() => {
  console.error(`FAILED: not finished after ${DEADLINE_MINUTES} minutes.`);
  process.exit(1);
}, DEADLINE_MINUTES * 60_000).unref();

const deployment = await deploy(mebibytes);
const host = new Host(deployment.sallyport.origin);
const quietHost = new Host(deployment.sallyport.origin);
const streams = new HeldStreams(host, PATHS.http, streamCount);
const endings = { answered: 0, denied: 0, failed: 0, wrong: 0 };
const live: number[] = [];
const resident: number[] = [];
const quiet: Sample[] = [];
let peak = 0;
let lastId = 0;

async function callUpTo(limit: number): Promise<void> {
  while (lastId < limit) {
    const id = ++lastId;
    const pause = sleep((1000 * CALLERS) / rate);
    try {
      const ending = await makeCall(host, id, PATHS);
      endings[ending]++;
    } catch (error) {
      if (++endings.wrong <= PROBLEMS_SHOWN) console.log(`Call ${id}: ${error}`);
    }
    await pause;
  }
}

async function disturb(): Promise<void> {
  deployment.editPolicy();
  await deployment.killAnUpstream();
  await streams.refill();
  await visit(host, PATHS.steady);
}

await streams.refill();
for (let step = 1; step <= STEPS; step++) {
  const stopNoise = await makeNoise(
    deployment.sallyport.origin,
    NOISES[step % NOISES.length] as NoiseName,
    deployment.policies,
  );
  const work = Promise.all([inParallel(CALLERS, () => callUpTo(Math.round((calls * step) / STEPS))), disturb()]);
  const noise = Promise.race([work, sleep(noiseMs, undefined, { ref: false })]).then(stopNoise);
  quiet.push(...(await callSteadily(quietHost, PATHS.quiet, QUIET_CALL_EVERY_MS, work)));
  await noise;
  await streams.refill();
  peak = Math.max(peak, peakMebibytesOf(deployment.sallyport.pid));
  const [heap, { megabytes }] = [await deployment.liveMegabytes(), usageOf(deployment.sallyport.pid)];
  live.push(heap);
  resident.push(megabytes);
  const memory = `${figure(heap)} MB live, ${figure(megabytes)} MB resident`;
  if (step % 4 === 0) console.log(`${figure(lastId)} calls, ${figure(streams.open.size)} streams, ${memory}`);
}

const stillOpen = streams.open.size;
await Promise.all([host.close(), quietHost.close()]);
const leftOver = await deployment.leftOver();
await deployment.stop();
const { callsWithOneLine, strays, revisions } = await summariseAudit(deployment.auditFile, calls);

function levelsOff(kind: string, megabytes: number[]): [boolean, string] {
  const quarter = (index: number): number => median(megabytes.slice((STEPS / 4) * index, (STEPS / 4) * (index + 1)));
  const medians = [0, 1, 2, 3].map((index) => figure(quarter(index))).join(", ");
  return [quarter(3) <= quarter(1) * ALLOWED_GROWTH, `Median ${kind} memory by quarter: ${medians} MB`];
}

const quietP99 = percentile(
  quiet.map(({ milliseconds }) => milliseconds),
  0.99,
);
const quietProblems = quiet.filter(({ problem }) => problem !== undefined).length;
const verdicts: [boolean, string][] = [
  [endings.wrong === 0, `${figure(calls - endings.wrong)} of ${figure(calls)} calls got exactly one answer, their own`],
  [
    endings.failed > 0 && endings.answered > calls / 2,
    `${figure(endings.answered)} results, ${figure(endings.denied)} denials and ${figure(endings.failed)} errors, over ${STEPS} kills`,
  ],
  [
    callsWithOneLine === calls && strays === 0,
    `${figure(callsWithOneLine)} calls have exactly one audit line; ${strays} stray lines`,
  ],
  [revisions > 1, `${revisions} revisions of the policy judged them`],
  [
    stillOpen === streamCount,
    `${figure(stillOpen)} streams were open at the end, of ${figure(streams.openedInAll)} opened`,
  ],
  [leftOver.length === 0, `Held once the host had left: ${leftOver.join(", ") || "no stream and no byte"}`],
  [quietProblems === 0, `${quietProblems} of the quiet organisation's ${figure(quiet.length)} calls were refused`],
  [quietP99 < QUIET_P99_MS, `Their p99 was ${figure(quietP99)} ms`],
  [peak < mebibytes, `Resident memory peaked at ${figure(peak)} of ${figure(mebibytes)} MiB`],
  levelsOff("live", live),
  levelsOff("resident", resident),
  [
    deployment.sallyport.child.exitCode === 0,
    `Sallyport exited with ${deployment.sallyport.child.exitCode} on SIGTERM`,
  ],
];
console.log(`\nAfter ${figure(process.uptime())} s:`);
for (const [holds, fact] of verdicts) console.log(`${holds ? "ok    " : "FAILED"} ${fact}`);
if (verdicts.some(([holds]) => !holds)) {
  console.log(`\nThe end of its standard error:\n${deployment.sallyport.stderr()}`);
  process.exitCode = 1;
}
