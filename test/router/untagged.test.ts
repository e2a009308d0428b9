import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createProxy } from "../../src/index.js";
import { tagging } from "../../src/router/tagging.js";
import { tempFolder } from "../support/proxy.js";
import { refusalCode } from "../support/relay.js";
import { openSession, policyFor, startMember } from "./support.js";

test("what a member sends, and cannot be tagged, is recorded and answered, and its stream goes on", async () => {
  const crm = await startMember("crm", {}, { hasStream: true });
  const audit = join(tempFolder(), "audit.jsonl");
  const policies = tempFolder({ "acme.yaml": policyFor({ crm }) });
  const proxy = await createProxy({ policies, port: 0, audit, stateDir: tempFolder() });
  onTestFinished(() => proxy.close());
  const host = await openSession(`${proxy.url}/acme/all/mcp`, {}, { elicitation: {} });
  const heard = await host.listen();
  await expect.poll(() => crm.state.streams).toHaveLength(1);

  const fail = () => {
    throw new Error("No thread.");
  };
  const spy = vi.spyOn(tagging, "run").mockImplementationOnce(fail).mockImplementationOnce(fail);
  onTestFinished(() => spy.mockRestore());
  const log = (data) => ({ method: "notifications/message", params: { level: "info", data } });
  const requestedSchema = { type: "object", properties: {} };
  crm.push({ id: 7, method: "elicitation/create", params: { message: "Go on?", requestedSchema } });
  await expect
    .poll(() => refusalCode(crm.received.find(({ message }) => message?.id === 7)?.message))
    .toBe("check.failed");
  crm.push(log("lost"));
  crm.push(log("delivered"));
  await expect.poll(() => heard.map(({ params }) => params.data)).toEqual(["delivered"]);

  await proxy.close();
  const lines = readFileSync(audit, "utf8").trim().split("\n");
  const refused = { server: "crm", outcome: "refused", sent: false, findings: [{ code: "check.failed" }] };
  expect(lines.map((line) => JSON.parse(line)).filter(({ from }) => from === "server")).toMatchObject([
    { ...refused, id: 7, method: "elicitation/create" },
    { ...refused, method: "notifications/message" },
  ]);
});
