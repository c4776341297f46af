// Calls one tool through the official TypeScript client and prints its answer.
// Usage: node call-tool.ts URL TOKEN TOOL ARGUMENTS_JSON

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";

async function callTool(url: string, token: string, name: string, json: string): Promise<string> {
  const client = new Client({ name: "bab-test", version: "1" });
  const requestInit: RequestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  assert.match(client.getInstructions() ?? "", /bab_search/);
  const { tools } = await client.listTools();
  assert(tools.some((tool) => tool.name === name));

  const answer = await client.callTool({ name, arguments: JSON.parse(json) });
  await client.close();
  const { content, isError } = CallToolResultSchema.parse(answer);
  assert(!isError && content[0].type === "text", JSON.stringify(content));
  return content[0].text;
}

const [url, token, name, json] = process.argv.slice(2);
console.log(await callTool(url, token, name, json));
