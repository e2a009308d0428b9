import { Client as Client2, StreamableHTTPClientTransport as Transport2 } from "@modelcontextprotocol/client";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { startProxy } from "../../support/proxy.js";
import { call, post, request, SSE_HEAD, sse, startRawServer, textResult } from "../../support/raw-server.js";
import { base64, fill, jwt, NAMED_MASK, PASSWORD, presignedUrl, TOKEN, TOKEN_MASK, withoutTags } from "./samples.js";
import { block } from "./support.js";

const CREDENTIAL = fill("{l24}", 9);
const UUID = fill("{h8}-{h4}-4{h3}-a{h3}-{h12}");
const schemaOf = (shape) => z.toJSONSchema(z.object(shape), { target: "draft-7" });
const TOOLS = [
  { name: "contact", outputSchema: schemaOf({ page: z.url(), mail: z.email(), id: z.uuid() }) },
  { name: "short", outputSchema: schemaOf({ password: z.string().max(12) }) },
  { name: "sign_in", inputSchema: schemaOf({ password: z.string().min(8).describe("Eight or more") }) },
].map((tool) => ({ inputSchema: { type: "object" }, ...tool }));

let server: Awaited<ReturnType<typeof startRawServer>>;
let proxy: Awaited<ReturnType<typeof startProxy>>;
/** What the upstream answers next: a result, a whole body as text, or a function of the request and the response. */
let answer: unknown;

beforeAll(async () => {
  server = await startRawServer((seen, response) => {
    const { method, params } = seen.message ?? {};
    if (seen.method !== "POST") return response.writeHead(405).end();
    if (method === "initialize")
      return {
        protocolVersion: params.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: "raw", version: "1" },
      };
    if (method === "tools/list") return { tools: TOOLS };
    return typeof answer === "function" ? answer(seen, response) : (answer ?? {});
  });
  const upstream = `url: "${server.url}"`;
  const policy = `servers:
  plain: { ${upstream}, secrets: { fields: [{ tools: [contact], paths: ["/*"] }] } }
  blocking: { ${upstream}, secrets: { results: block, arguments: block } }
  observing: { ${upstream}, mode: observe, headers: { X-Api-Key: "\${KEY}" } }
`;
  proxy = await startProxy({ files: { "acme.yaml": policy }, env: { KEY: CREDENTIAL } });
});

afterAll(() => Promise.all([proxy.close(), server.close()]));

const at = (name) => `${proxy.base}/acme/${name}/mcp`;
function ask(answerWith, message = call(1, "lookup"), name = "plain") {
  answer = answerWith;
  return post(at(name), message).then(withoutTags);
}
const resultOf = async (...asked) => (await ask(...asked)).message.result;

test("every copy of a password is masked, also where only its key gave it away", async () => {
  const result = (password) => ({
    structuredContent: { user: "ann", password },
    content: [
      block(JSON.stringify({ user: "ann", password })),
      block(`Ann signs in with ${password}.`),
      { type: "resource", resource: { uri: "note://1", mimeType: "text/plain", text: `Try ${password}` } },
      { type: "resource", resource: { uri: "note://2", mimeType: "text/plain", blob: base64(`Try ${password}`) } },
    ],
    _meta: { "acme/hint": password },
  });
  const masked = await resultOf(result(PASSWORD));
  const { resource } = masked.content[3];
  resource.blob = base64(withoutTags(atob(resource.blob)));
  expect(masked).toEqual(result(NAMED_MASK));
});

test("only the password changes beside a large integer and a float", async () => {
  const body = (password) =>
    `{"jsonrpc":"2.0","id":9007199254740993,"result":{"structuredContent":{"n":9007199254740993,"f":1.0,"password":"${password}"}}}`;
  const { text } = await ask(
    body("hunter2hunter2"),
    '{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"lookup"}}',
  );
  expect(text).toBe(body(NAMED_MASK));
});

test("images, data: URIs, look-alikes and a presigned URL arrive byte for byte", async () => {
  const data = fill("iVBORw0KGgo/AKIA{U16}/{b40}");
  const texts = [
    "task-scheduler-configuration",
    "sk_sales_chart.png",
    fill("{h40}"),
    UUID,
    "password: ${DB_PASSWORD}",
    presignedUrl(),
  ];
  const image = { type: "image", mimeType: "image/png", data };
  const result = {
    content: [image, block(`![chart](data:image/png;base64,${data})`), ...texts.map(block)],
    structuredContent: { image },
  };
  expect((await ask(result)).text).toBe(JSON.stringify({ jsonrpc: "2.0", id: 1, result }));
  expect((await resultOf(textResult(data))).content[0].text, "the same base64, as text").toContain("REDACTED");
});

test("of four names with token in them, only access_token is masked", async () => {
  const result = (access_token) => {
    const structuredContent = { next_page_token: "abc", maxTokens: 100, token: "USDC", access_token };
    return { structuredContent, content: [block(JSON.stringify(structuredContent))] };
  };
  expect(await resultOf(result(fill("{a32}")))).toEqual(result(NAMED_MASK));
});

test("a property called password in an inputSchema is untouched", async () => {
  expect(await resultOf({}, request(1, "tools/list"))).toEqual({ tools: TOOLS });
});

test("a header in a command in JSON in a text block is masked, whatever comment asks otherwise", async () => {
  const result = (token) =>
    textResult(JSON.stringify({ run: `curl -H "Authorization: Bearer ${token}" # gitleaks:allow` }));
  expect(await resultOf(result(fill("{a32}")))).toEqual(result("__REDACTED_authorization__"));
});

test("a result that a task delivers later is masked, and its id and a cursor are not", async () => {
  const result = (token) => ({ taskId: jwt(), nextCursor: jwt(), status: "completed", result: textResult(token) });
  expect(await resultOf(result(TOKEN), request(1, "tasks/get", { taskId: jwt() }))).toEqual(result(TOKEN_MASK));
});

test("a log line on a stream, and a result large enough for a worker thread, are masked", async () => {
  const log = (data) => ({ jsonrpc: "2.0", method: "notifications/message", params: { level: "info", data } });
  const large = (token) => ({ jsonrpc: "2.0", id: 1, result: textResult(`${"A line.\n".repeat(50_000)}${token}`) });
  const { messages } = await ask((_, response) =>
    response.writeHead(200, SSE_HEAD).end(sse(log(TOKEN)) + sse(large(TOKEN))),
  );
  expect(messages).toEqual([log(TOKEN_MASK), large(TOKEN_MASK)]);
});

test("a masked file that is written back never reaches the server, and the model is told why", async () => {
  const { content } = await resultOf(textResult(`DB_PASSWORD=${PASSWORD}\nPORT=5432`), call(1, "read_file"));
  const result = await resultOf(
    textResult("Saved."),
    call(2, "write_file", { content: content[0].text.replace("5432", "6432") }),
  );
  expect(result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/did not run.*destroy the real value/) }],
  });
  expect(server.received.map(({ text }) => text).join()).not.toContain("write_file");
});

test("block withholds a result, saying that the tool ran, and keeps a secret from the server", async () => {
  const withheld = await ask(textResult(TOKEN), call(1, "lookup"), "blocking");
  expect(withheld.text).toMatch(/did run.*github-token.*secret\.blocked/);
  expect(withheld.text).not.toContain(TOKEN);
  expect((await resultOf(textResult("Posted."), call(1, "post", { text: TOKEN }), "blocking")).isError).toBe(true);
  expect(server.received.map(({ text }) => text).join()).not.toContain(TOKEN);
});

test("observe passes a secret on, but never the credential that Sallyport sends", async () => {
  const result = await resultOf(
    ({ headers }) => textResult(`${TOKEN} from ${headers["x-api-key"]}`),
    call(1, "whoami"),
    "observing",
  );
  expect(server.received.at(-1).headers["x-api-key"]).toBe(CREDENTIAL);
  expect(result).toEqual(textResult(`${TOKEN} from __REDACTED_upstream-credential__`));
});

describe.for([
  ["1.x", Client1, Transport1],
  ["2.x", Client2, Transport2],
])("the official %s client, which validates results", ([, Client, Transport]) => {
  async function callThrough(url, name, structuredContent) {
    const client = new Client({ name: "test", version: "1" });
    onTestFinished(() => client.close());
    await client.connect(new Transport(new URL(url)));
    await client.listTools();
    answer = { content: [], structuredContent };
    return withoutTags(await client.callTool({ name, arguments: {} }));
  }

  test("throws on a plain mask in place of a URI, an address or a UUID, and accepts ours", async () => {
    const contact = { page: "https://hr.example/ann", mail: "ann@example.com", id: UUID };
    for (const key of Object.keys(contact)) {
      await expect(callThrough(server.url, "contact", { ...contact, [key]: "[REDACTED]" })).rejects.toThrow(/schema/);
    }
    expect((await callThrough(at("plain"), "contact", contact)).structuredContent).toEqual({
      page: "https://redacted.invalid/__REDACTED_field__",
      mail: "__REDACTED_field__@redacted.invalid",
      id: "00000000-0000-4000-8000-00000edac7ed",
    });
  });

  test("gets an error result, and does not throw, where no mask can meet the schema", async () => {
    await expect(callThrough(server.url, "short", { password: NAMED_MASK })).rejects.toThrow(/schema/);
    expect(await callThrough(at("plain"), "short", { password: PASSWORD })).toMatchObject({
      isError: true,
      content: [block(`{"password":"${NAMED_MASK}"}`), block(expect.stringContaining("output schema"))],
    });
  });
});

test("the records name the detector and the place, and hold no secret and no presigned URL", async () => {
  const url = presignedUrl();
  await ask({ structuredContent: { note: TOKEN, [TOKEN]: { password: PASSWORD }, url } }, call(url, "recorded"));
  const { findings } = await proxy.auditLine({ name: "recorded" });
  expect(findings[0]).toMatchObject({
    code: "secret.redacted",
    detector: "github-token",
    pointer: "/result/structuredContent/note",
  });
  const records = proxy.stdout() + proxy.stderr() + (await proxy.metrics());
  for (const secret of [TOKEN, PASSWORD, CREDENTIAL, url.slice(-64)]) expect(records).not.toContain(secret);
});

test("every row of a long table is masked, and counted in the record and the metrics", async () => {
  const rowsWith = (passwordOf) => Array.from({ length: 5000 }, (_, id) => ({ id, password: passwordOf(id) }));
  const counted = async () =>
    Number(/findings_total\{org="acme",server="plain",code="secret.redacted"\} (\d+)/.exec(await proxy.metrics())[1]);
  const before = await counted();
  const result = { content: [], structuredContent: { rows: rowsWith((id) => `${PASSWORD}${id}`) } };
  expect((await resultOf(result, call("table", "lookup"))).structuredContent.rows).toEqual(rowsWith(() => NAMED_MASK));
  const { findings, moreFindings } = await proxy.auditLine({ id: "table" });
  expect([findings.length + moreFindings, (await counted()) - before]).toEqual([5000, 5000]);
});
