import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { freePort, type Running, start, startListener } from "../support/processes.ts";
import { figure } from "../support/statistics.ts";
import { type NoiseName, noisyPolicy } from "./noise.ts";

const script = (name: string): string[] => [process.execPath, fileURLToPath(new URL(name, import.meta.url))];
const policyIn = (policies: string): string => join(policies, "noisy.yaml");

/** Starts the server of an organisation called `noisy`, and writes its policy into the folder. */
export async function addNoisyOrganisation(policies: string): Promise<Running & { url: string }> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/mcp`;
  writeFileSync(policyIn(policies), JSON.stringify(noisyPolicy(url)));
  return { ...(await startListener([...script("server.js"), `${port}`], [port])), url };
}

/** Starts its hosts. The function that it resolves to stops them, and says how their requests ended. */
export async function makeNoise(origin: string, name: NoiseName, policies: string): Promise<() => Promise<string>> {
  const hosts = start([...script("hosts.js"), origin, name, policyIn(policies)], {
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  await once(hosts.child, "message");
  return async () => {
    hosts.child.send("stop");
    const [endings] = (await once(hosts.child, "message")) as [Record<string, number>];
    await hosts.stop();
    return Object.entries(endings)
      .map(([ending, count]) => `${figure(count)} ${ending}`)
      .join(", ");
  };
}
