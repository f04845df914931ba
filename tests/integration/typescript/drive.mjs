// Lists and calls tools with an official client, and prints what came back.
const { library, mode, server, calls } = JSON.parse(process.argv[2]);
const paths = {
  sdk: ["@modelcontextprotocol/sdk/client/index.js", "@modelcontextprotocol/sdk/client/stdio.js"],
  client: ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"],
}[library];
const [{ Client }, { StdioClientTransport }] = await Promise.all(paths.map((path) => import(path)));

const client = new Client({ name: "test", version: "0" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport(server));
const { tools } = await client.listTools();
const results = [];
for (const [name, args] of calls) results.push(await client.callTool({ name, arguments: args }));
const version = client.getNegotiatedProtocolVersion?.() ?? null;
console.log(JSON.stringify({ version, tools: tools.map((tool) => tool.name), results }));
await client.close();
