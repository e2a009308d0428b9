// Usage: node hosts.js ORIGIN NOISE POLICY_FILE. The noisy organisation's hosts, in a process of their own so that they
// do not disturb the measuring. Sent any message, it replies with how its requests have ended, and exits.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { NOISES, type NoiseName, type NoisyHost } from "./noise.ts";

/** A refusal is short, and names its code. */
const HEAD_BYTES = 2000;
const RETRY_MS = 100;
const COMPILING_MS = 500;

const [origin, name, policyFile] = process.argv.slice(2) as [string, NoiseName, string];
const pool = new Pool(origin, { headersTimeout: 0, bodyTimeout: 0 });
const endings: Record<string, number> = {};
let lastId = 0;

function count(ending: string, times = 1): void {
  endings[ending] = (endings[ending] ?? 0) + times;
}

const host: NoisyHost = {
  async listen(server, reads) {
    const { body } = await pool.request({ path: `/noisy/${server}/mcp`, method: "GET" });
    if (!reads) return new Promise((closed) => body.on("error", () => {}).on("close", closed));
    for await (const chunk of body) count("MB of events", chunk.length / 1e6);
  },

  async ask(server, result, { args = {}, leavesAfterMs } = {}) {
    const request = result.endsWith("Tools")
      ? { method: "tools/list", params: { cursor: result } }
      : { method: "tools/call", params: { name: result, arguments: args } };
    const { body } = await pool.request({
      path: `/noisy/${server}/mcp`,
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: ++lastId, ...request }),
      signal: leavesAfterMs === undefined ? null : AbortSignal.timeout(leavesAfterMs),
    });
    let head = "";
    for await (const chunk of body) head ||= chunk.toString("latin1", 0, HEAD_BYTES);
    const code = /\(([a-z_]+\.[a-z_]+), decision /.exec(head)?.[1];
    count(code ?? "answered");
    if (code) await sleep(RETRY_MS);
  },

  editPolicy() {
    appendFileSync(policyFile, "\n# An edit.");
    count("edits");
  },
};

process.on("message", () => process.send?.(endings, () => process.exit(0)));
process.on("disconnect", () => process.exit(0));
// The first request has undici compile its parser on every core, which is the benchmark's own cost and no noise of A's.
await pool.request({ path: "/healthz", method: "GET" }).then(({ body }) => body.dump());
await sleep(COMPILING_MS);

const { hosts, act } = NOISES[name];
for (let index = 0; index < hosts; index++) {
  void (async () => {
    for (;;) {
      await act(host, index).catch(async ({ name: error }: Error) => {
        count(error === "TimeoutError" ? "left" : "cut off");
        await sleep(RETRY_MS);
      });
    }
  })();
}
process.send?.("started");
