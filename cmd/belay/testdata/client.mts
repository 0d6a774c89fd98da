// Drives belay with the official SDK, and prints what it saw as JSON.
// Usage: node client.mts PLAN, where PLAN is a Plan in JSON.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { type ElicitRequest, ElicitRequestSchema, type ElicitResult } from "@modelcontextprotocol/sdk/types.js";

interface Call {
  name: string;
  arguments: Record<string, unknown>;
  answer?: ElicitResult["action"];
}

interface Plan {
  launch?: StdioServerParameters;
  url: string;
  token?: string;
  calls: Call[];
}

interface Outcome {
  text: string;
  isError: boolean;
  asked: string;
}

function transport(plan: Plan): Transport {
  if (plan.launch) return new StdioClientTransport(plan.launch);
  const options: { requestInit: RequestInit } = { requestInit: { headers: plan.token ? { Authorization: `Bearer ${plan.token}` } : {} } };
  const url = new URL(plan.url);
  return url.pathname === "/sse" ? new SSEClientTransport(url, options) : new StreamableHTTPClientTransport(url, options);
}

async function perform(client: Client, call: Call): Promise<Outcome> {
  let asked = "";
  client.setRequestHandler(ElicitRequestSchema, (request: ElicitRequest): ElicitResult => {
    asked += request.params.message;
    return call.answer === "accept" ? { action: "accept", content: { approve: true } } : { action: call.answer ?? "cancel" };
  });
  const result = await client.callTool({ name: call.name, arguments: call.arguments });
  const text = (result.content as { text: string }[]).map((part): string => part.text).join("\n");
  return { text, isError: result.isError === true, asked };
}

const plan: Plan = JSON.parse(process.argv[2]);
const client = new Client({ name: "sdk-test", version: "1" }, { capabilities: { elicitation: {} } });
await client.connect(transport(plan));
const tools: string[] = (await client.listTools()).tools.map((tool): string => tool.name);
const outcomes: Outcome[] = [];
for (const call of plan.calls) outcomes.push(await perform(client, call));
await client.close();
console.log(JSON.stringify({ tools, outcomes }));
