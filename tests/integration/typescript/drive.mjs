// Lists and calls tools with an official client, and prints what came back.
const { library, mode, server, url, headers, calls } = JSON.parse(process.argv[2]);
const paths = {
  sdk: ["@modelcontextprotocol/sdk/client/index.js", "@modelcontextprotocol/sdk/client/stdio.js",
    "@modelcontextprotocol/sdk/client/streamableHttp.js"],
  client: ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio", "@modelcontextprotocol/client"],
}[library];
const [{ Client }, { StdioClientTransport }, { StreamableHTTPClientTransport }] =
  await Promise.all(paths.map((path) => import(path)));

const client = new Client({ name: "test", version: "0" }, { versionNegotiation: { mode } });
await client.connect(
  url ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }) : new StdioClientTransport(server),
);
const { tools } = await client.listTools();
const results = [];
const progress = [];
const options = { onprogress: (notice) => progress.push(notice.progress) };
for (const [name, args] of calls) {
  results.push(await client.callTool({ name, arguments: args }, ...(library === "sdk" ? [undefined] : []), options));
}
const version = client.getNegotiatedProtocolVersion?.() ?? null;
console.log(JSON.stringify({ version, tools: tools.map((tool) => tool.name), results, progress }));
await client.close();
