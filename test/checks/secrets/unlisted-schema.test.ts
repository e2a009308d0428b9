import { expect, test } from "vitest";
import { failure, startOffering, tool } from "../../review/scan/support.js";
import { connectClient } from "../../support/official.js";
import { startProxy } from "../../support/proxy.js";
import { call, post, startRawServer } from "../../support/raw-server.js";
import { TOKEN } from "../../support/relay.js";

const outputSchema = { type: "object", properties: { key: { type: "string", pattern: "^ghp" } }, required: ["key"] };
const result = { content: [], structuredContent: { key: TOKEN } };

test("a client that got the schema elsewhere does not throw on a masked string", async () => {
  const server = await startOffering({
    tools: [tool("key", { outputSchema })],
    answer: ({ method }) => (method === "tools/call" ? result : undefined),
  });
  const [first, second] = await Promise.all([1, 2].map(() => startProxy({ upstream: server.url })));
  const balancer = await startRawServer(async ({ message, text }, out) => {
    const answer = await post((message?.method === "tools/call" ? second : first).url, text);
    return answer.text || void out.writeHead(message ? 202 : 405).end();
  });
  const client = await connectClient("sdk 1.x", balancer.url);
  await client.listTools();
  const { isError, content } = await client.call("key");
  expect([isError, content.at(-1).text]).toEqual([true, expect.stringContaining("secret.schema_unmet")]);
});

test("without a list, the result is masked and goes on", async () => {
  const server = await startRawServer(({ message: { id, method } }) =>
    method === "tools/list" ? failure(id, -32603, "Busy") : { structuredContent: { key: TOKEN, pay: 7 } },
  );
  const { url } = await startProxy({ upstream: server.url, policy: "secrets: { fields: [{ paths: [/pay] }] }" });
  const masked = expect.stringContaining("REDACTED");
  expect((await post(url, call(1, "key"))).message.result).toEqual({ structuredContent: { key: masked, pay: masked } });
  expect(server.received.map(({ message }) => message.method)).toEqual(["tools/call", "tools/list"]);
});

test("a schema in a definition that is too large for the event loop is kept to as well", async () => {
  const server = await startOffering({
    tools: [tool("key", { outputSchema, _meta: { examples: "many words ".repeat(30_000) } })],
    answer: ({ method }) => (method === "tools/call" ? result : undefined),
  });
  const { url } = await startProxy({ upstream: server.url });
  // The first call has Sallyport fetch the list, and the second finds it there.
  for (const id of [1, 2]) {
    const { isError, content } = (await post(url, call(id, "key"))).message.result;
    expect([isError, content.at(-1).text]).toEqual([true, expect.stringContaining("secret.schema_unmet")]);
  }
});

test("a tool that turns out to have no schema keeps its masked result", async () => {
  const server = await startOffering({
    tools: [tool("key")],
    answer: ({ method }) => (method === "tools/call" ? result : undefined),
  });
  const { url } = await startProxy({ upstream: server.url });
  const { structuredContent } = (await post(url, call(1, "key"))).message.result;
  expect(structuredContent).toEqual({ key: expect.stringContaining("REDACTED") });
});
