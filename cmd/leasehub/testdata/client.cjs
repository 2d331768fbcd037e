// Goes round the work loop with the TypeScript SDK, which checks each result
// against the tool's output schema, and prints the statuses that it got.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main(kind, url, token, binary) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    kind === "stdio"
      ? new StdioClientTransport({ command: binary, args: ["mcp"], env: { LEASEHUB_URL: url, LEASEHUB_TOKEN: token } })
      : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
  );
  await client.listTools();
  await client.ping();
  const call = async (name, args = {}) => {
    const result = await client.callTool({ name, arguments: args });
    return result.isError ? { status: result.content[0].text.split(":")[0] } : result.structuredContent;
  };

  const { issue_number: number } = await call("create_issue", { title: "From Node", queue: true });
  const claim = await call("request_work");
  const lease = { lease_id: claim.lease_id };
  await call("add_comment", { number, body: "On it." });
  const { action_id } = await call("set_project_phase", { phase: "design" });
  for (const name of ["list_projects", "list_issues", "get_claim", "get_digest", "get_cost_summary", "list_workers", "list_actions"]) await call(name);
  await call("reject_action", { action_id });
  await call("get_issue", { number });
  const results = [
    claim,
    await call("heartbeat_issue", lease),
    await call("complete_issue", lease),
    await call("request_work", { wait_seconds: 0 }),
    await call("heartbeat_issue", lease),
  ];
  console.log(results.map((result) => result.status).join(" "));
  await client.close();
}

main(...process.argv.slice(2));
