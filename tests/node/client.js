// Drives a server with the official TypeScript SDK: `node client.js PACKAGE MODE COMMAND...`.
const [name, mode, command, ...args] = process.argv.slice(2);
const modules =
  name === "sdk" ? ["sdk/client/index.js", "sdk/client/stdio.js"] : ["client", "client/stdio"];
const [{ Client }, { StdioClientTransport }] = await Promise.all(
  modules.map((path) => import(`@modelcontextprotocol/${path}`)),
);

const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command, args }));
const call = (name, args) => client.callTool({ name, arguments: args });
console.log(
  JSON.stringify({
    version: client.getNegotiatedProtocolVersion?.(),
    tools: (await client.listTools()).tools.map((tool) => tool.name),
    typed: await call("type", { text: "ihéllo 世界" }),
    failed: await call("press", { keys: "entr" }),
    frame: await client.readResource({ uri: "text://frame" }),
  }),
);
await client.close();
