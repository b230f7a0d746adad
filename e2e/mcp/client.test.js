// Drives `rulekeep mcp` with both generations of the official client, in a scratch repository.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const CONTRACT = `task_id: paging
goal: Fix the page count
allowed_files: ["src/**", "db/**"]
forbidden_files: ["scripts/**"]
acceptance_criteria: ["sh -c 'sleep 1; echo noise; test -f src/fixed'"]
`;
const ME = { name: "test", version: "1" };
const CLIENTS = {
  "SDK 1": () => [new OlderClient(ME), OlderTransport],
  "SDK 2, with a handshake": () => [new Client(ME), StdioClientTransport],
  "SDK 2, without one": () => [new Client(ME, { versionNegotiation: { mode: { pin: "2026-07-28" } } }), StdioClientTransport],
};

function scratch(t) {
  const home = mkdtempSync(join(tmpdir(), "rulekeep-mcp-"));
  t.after(() => rmSync(home, { recursive: true }));
  const place = { cwd: join(home, "repo"), env: { HOME: home, USER: "dev", PATH: process.env.PATH } };
  mkdirSync(place.cwd);
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Dev\nemail = dev@example.com\n");
  writeFileSync(join(place.cwd, "paging.yaml"), CONTRACT);
  const sh = (script) => execFileSync("sh", ["-c", script, process.env.RULEKEEP], { ...place, encoding: "utf8" });
  sh('git init -qb main && git add -A && git commit -qm Start && "$0" task start paging.yaml 2>&1');
  return { place, sh };
}

for (const [name, make] of Object.entries(CLIENTS)) {
  test(name, async (t) => {
    const { place, sh } = scratch(t);
    const [client, Transport] = make();
    await client.connect(new Transport({ command: process.env.RULEKEEP, args: ["mcp"], ...place }));
    t.after(() => client.close());
    const call = async (tool, args, isError = false) => {
      const result = await client.callTool({ name: tool, arguments: args });
      assert.equal(result.isError, isError, result.content[0].text);
      return result.content[0].text;
    };

    await t.test("lists the agent's verbs, and none that approves", async () => {
      const { tools } = await client.listTools();
      const memory = ["show", "add", "replace", "remove"].map((verb) => `memory_${verb}`);
      assert.deepEqual(tools.map((tool) => tool.name), ["scope", "explain", "ask", "deviate", "verify", "halt", ...memory]);
      const { properties, required } = tools[3].inputSchema;
      assert.deepEqual([properties.rule.type, properties.security.type, required], ["integer", "boolean", ["description"]]);
      await assert.rejects(client.callTool({ name: "approve", arguments: { id: "q1" } }), /no tool/);
      await call("deviate", { rule: 4, description: "A table", status: "APPROVED" }, true);
    });

    await t.test("shows the scope and explains", async () => {
      assert.match(await call("scope", {}), /Change only: `src\/\*\*`/);
      assert.match(await call("explain", { shell: "rm scripts/a; echo x > scripts/b" }), /forbids changes/);
    });

    await t.test("asks, deviates and halts", async () => {
      assert.match(await call("ask", { reason: "The docs are wrong", glob: ["docs/**"] }), /q1/);
      assert.match(await call("deviate", { rule: 4, description: "Storage", proposed: "A filters table" }), /q2/);
      await call("halt", { reason: "Waiting for q2" });
      sh('"$0" approve q2');
      const [deviation] = JSON.parse(sh('"$0" deviations --format json')).deviations;
      assert.deepEqual([deviation.status, deviation.changes], ["APPROVED", ["table:filters"]]);
      assert.match(sh('"$0" task history'), /halted/);
    });

    await t.test("verifies, and answers other calls meanwhile", async () => {
      const verifying = call("verify", {});
      assert.equal(await Promise.race([verifying, client.listTools().then(() => "list")]), "list");
      assert.match(await verifying, /Not verified/);
      sh("mkdir src && touch src/fixed");
      assert.match(await call("verify", {}), /Verified\./);
    });

    await t.test("keeps checked memory", async () => {
      await call("memory_add", { text: "Tests need Postgres" });
      await call("memory_add", { text: "Likes short answers", user: true });
      await call("memory_add", { text: "hid\u202eden" }, true);
      await call("memory_replace", { part: "Postgres", text: "Tests need nothing" });
      assert.match(await call("memory_show", {}), /Tests need nothing/);
      await call("memory_remove", { entry: 1 });
      assert.doesNotMatch(await call("memory_show", {}), /Tests need/);
    });
  });
}
