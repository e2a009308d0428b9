import { isDeepStrictEqual } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { loadFloor, loadOrganisation } from "../../../src/policy/index.js";
import { folderWith, problemsOf, watch } from "../support.js";

const FLOOR = `permit: { "*": { origins: ["https://crm.example", "https://wiki.example"], variables: [KEY] } }\n`;
const variables = { KEY: "k7Q2m9X4b1Z8" };

function withRules(count, name = "retired") {
  const rules = Array.from(
    { length: count },
    (_, index) => `    - { id: r${index}, action: deny, when: 'tool.name == "${name}_${index}"' }`,
  );
  return `servers:
  crm: { url: https://crm.example/mcp, headers: { X-Api-Key: "\${KEY}" } }
  wiki: { url: https://wiki.example/mcp }
tools:
  rules:
${rules.join("\n")}
`;
}

function serving(files) {
  const folder = folderWith({ "_floor.yaml": FLOOR, ...files });
  const threads = [];
  const note = (thread) => threads.push(thread);
  process.on("worker", note);
  onTestFinished(() => void process.off("worker", note));
  const options = { floor: folder.path("_floor.yaml"), variables };
  return { ...folder, ...watch({ directory: folder.directory }, options), threads };
}

test("a large policy is reloaded in a thread, to the same frozen targets as on the event loop", async () => {
  const { targets, write, path, threads } = serving({ "acme.yaml": withRules(1) });
  write("acme.yaml", withRules(500));
  await targets.reload();
  const [crm, wiki] = targets.organisations()[0].targets;
  const direct = loadOrganisation(path("acme.yaml"), { variables, floor: loadFloor(path("_floor.yaml")) });
  expect(threads).toHaveLength(1);
  expect(isDeepStrictEqual([crm, wiki], direct.targets)).toBe(true);
  expect(Object.isFrozen(crm.policy.settings.tools.rules[499])).toBe(true);
  expect(crm.policy).toBe(wiki.policy);

  await targets.reload();
  expect(targets.find("/acme/crm/mcp")).toBe(crm);
});

test("its errors are the same too, and the last good policy stays", async () => {
  const { targets, write, path } = serving({ "acme.yaml": withRules(1) });
  const before = targets.find("/acme/crm/mcp");
  write("acme.yaml", withRules(500).replaceAll("tool.name", "tool.nmae"));
  await targets.reload();
  const floor = loadFloor(path("_floor.yaml"));
  const problems = problemsOf(() => loadOrganisation(path("acme.yaml"), { variables, floor }));
  expect(problems).toHaveLength(201);
  expect(targets.organisations()[0].errors).toEqual(problems);
  expect(targets.find("/acme/crm/mcp")).toBe(before);
});

test("a new floor reaches large policies, also one whose file is broken, through one thread", async () => {
  const { targets, write, threads } = serving({ "acme.yaml": withRules(300), "other.yaml": withRules(300, "old") });
  write("acme.yaml", "tools: [");
  write("_floor.yaml", `${FLOOR}tools: { deny: [drop] }`);
  await targets.reload();
  for (const org of ["acme", "other"]) {
    const { settings, floor } = targets.find(`/${org}/crm/mcp`).policy;
    expect([settings.tools.rules.length, floor.settings.tools.deny]).toEqual([300, ["drop"]]);
  }
  expect(threads).toHaveLength(1);
});

test("a lock file too deep to come back from the thread does not end reloading", async () => {
  const { targets, write, denied } = serving({ "acme.yaml": withRules(1), "other.yaml": withRules(1) });
  const tool = `{"name":"t","sha256":"${"0".repeat(64)}","definition":${'{"a":'.repeat(2500)}1${"}".repeat(2500)}}`;
  write("acme.lock.json", `{"version":1,"servers":{"crm":{"tools":[${tool}]},"wiki":{"tools":[]}}}`);
  write("acme.yaml", `${withRules(500)}pins: locked\n`);
  write("other.yaml", `${withRules(1)}  deny: [drop]\n`);
  await targets.reload();
  expect(denied("/other/crm/mcp")).toEqual(["drop"]);
});
