import { expect, test } from "vitest";
import { call, SSE_HEAD, sse, textResult } from "../support/raw-server.js";
import { names, openSession, startCombined, startMember, textOf, tool } from "./support.js";

// Past 256 KiB the router reads and edits a message in a worker thread, and must make the same of it.
const LARGE = "é, and so on. ".repeat(30_000);

test("large lists, calls, questions and results are renamed as small ones are", async () => {
  const progress = { progressToken: "p", progress: 1, message: LARGE };
  const question = { message: LARGE, requestedSchema: { type: "object", properties: {} } };
  const crm = await startMember("crm", {
    "tools/list": { tools: [tool("get", { description: LARGE }), { name: "malformed" }, tool("put")] },
    "tools/call": ({ id }, response) => {
      response
        .writeHead(200, SSE_HEAD)
        .write(sse({ jsonrpc: "2.0", id: 9, method: "elicitation/create", params: question }));
      response.write(sse({ jsonrpc: "2.0", method: "notifications/progress", params: progress }));
      response.write(
        sse({ jsonrpc: "2.0", method: "notifications/progress", params: { progressToken: "p", progress: 2 } }),
      );
      response.end(sse({ jsonrpc: "2.0", id, result: { ...textResult(LARGE), task: { taskId: "t1" } } }));
    },
  });
  const host = await openSession((await startCombined({ crm })).url, {}, { elicitation: {} });
  const list = await host.ask("tools/list");
  expect(names(list)).toEqual(["crm__get", "crm__put"]);
  expect(list.message.result.tools[0].description).toBe(LARGE);

  const request = call(5, "crm__get", { note: LARGE });
  const heard = [];
  for await (const message of await host.stream(request)) heard.push(message);
  expect(crm.got("tools/call")[0].params).toEqual({ name: "get", arguments: { note: LARGE } });
  expect(heard).toMatchObject([
    { id: expect.stringContaining("crm"), params: { message: `[crm] ${LARGE}` } },
    { params: progress },
    { params: { progress: 2 } },
    { id: 5, result: { content: [{ text: LARGE }], task: { taskId: expect.stringMatching(/^crm.+t1$/) } } },
  ]);
});

test("a member whose instructions are too long to join is left out by name, and the others serve", async () => {
  const [wordy, files] = [await startMember("wordy", { instructions: LARGE }), await startMember("files")];
  const proxy = await startCombined({ wordy, files });
  const host = await openSession(proxy.url);
  expect(names(await host.ask("tools/list"))).toEqual(["files__echo"]);
  expect(textOf(await host.call("files__echo"))).toBe("files ran echo");
  expect(JSON.stringify((await host.call("wordy__echo")).message)).toContain("limit.message_bytes");
});
