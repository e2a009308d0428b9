import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { addNoisyOrganisation } from "../neighbours/noisy-organisation.ts";
import { SALLYPORT, type Serving, startServe } from "../support/processes.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startUpstream, UPSTREAM_COMMAND, type Upstream } from "../support/start-upstream.ts";
import { processTree, UPSTREAM_TITLE } from "../support/usage.ts";

const SETTLE_MS = 10_000;

export const PATHS = {
  http: ["/acme/east/mcp", "/acme/west/mcp"],
  stdio: "/acme/local/mcp",
  steady: "/acme/steady/mcp",
  quiet: "/quiet/one/mcp",
};

export interface Deployment {
  sallyport: Serving;
  policies: string;
  auditFile: string;
  /** Kills the next of the three upstreams in turn. Sallyport has to replace the stdio one itself. */
  killAnUpstream(): Promise<void>;
  editPolicy(): void;
  /** Its heap and buffers after a full garbage collection. */
  liveMegabytes(): Promise<number>;
  /** What Sallyport still counts as open or held, once that is nothing or a few seconds have passed. */
  leftOver(): Promise<string[]>;
  stop(): Promise<void>;
}

/** Sallyport with three organisations: acme, whose servers are killed but for one, a noisy one and a quiet one. */
export async function deploy(mebibytes: number): Promise<Deployment> {
  const upstreams = [await startUpstream(), await startUpstream()] as [Upstream, Upstream];
  const [policies, drafts] = [scratchFolder(), scratchFolder()];
  const auditFile = join(scratchFolder(), "audit.jsonl");
  const [steady, noisy] = [await startUpstream(), await addNoisyOrganisation(policies)];
  writeFileSync(join(policies, "quiet.yaml"), JSON.stringify({ servers: { one: { url: steady.url } } }));
  let edits = 0;
  let kills = 0;

  function editPolicy(): void {
    const policy = {
      tools: { deny: ["delete_*", `retired_${edits++}`] },
      servers: {
        east: { url: upstreams[0].url },
        west: { url: upstreams[1].url },
        steady: { url: steady.url },
        local: { command: UPSTREAM_COMMAND },
      },
    };
    writeFileSync(join(drafts, "acme.yaml"), JSON.stringify(policy, null, 2));
    renameSync(join(drafts, "acme.yaml"), join(policies, "acme.yaml"));
  }

  editPolicy();
  const sallyport = await startServe(
    ["--policies", policies, "--audit", auditFile, "--memory", `${mebibytes}MiB`],
    [process.execPath, "--expose-gc", "--import", new URL("report-heap.js", import.meta.url).href, SALLYPORT],
    { stdio: ["ignore", "ignore", "pipe", "ipc"] },
  );

  async function liveMegabytes(): Promise<number> {
    sallyport.child.send("collect");
    return (await once(sallyport.child, "message"))[0];
  }

  async function killAnUpstream(): Promise<void> {
    const turn = kills++ % (upstreams.length + 1);
    const upstream = upstreams[turn];
    if (upstream) {
      await upstream.stop("SIGKILL");
      upstreams[turn] = await startUpstream(upstream.port);
    } else {
      const child = processTree(sallyport.pid).find(({ name }) => name === UPSTREAM_TITLE);
      if (child) process.kill(child.pid, "SIGKILL");
    }
  }

  async function leftOver(): Promise<string[]> {
    for (const deadline = Date.now() + SETTLE_MS; ; await sleep(100)) {
      const metrics = await (await fetch(`${sallyport.adminOrigin}/metrics`)).text();
      const gauges = metrics.match(/^sallyport_(open_streams|buffered_bytes) .*/gm) ?? ["no gauges"];
      const left = gauges.filter((line) => !line.endsWith(" 0"));
      if (left.length === 0 || Date.now() > deadline) return left;
    }
  }

  async function stop(): Promise<void> {
    for (const running of [sallyport, steady, noisy, ...upstreams]) await running.stop();
  }

  return { sallyport, policies, auditFile, killAnUpstream, editPolicy, liveMegabytes, leftOver, stop };
}
