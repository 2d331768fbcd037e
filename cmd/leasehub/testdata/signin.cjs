// A chat client made of the TypeScript SDK and its OAuth client, which knows only the hub's URL.
// Each line of its input is a tool and its arguments, and gets one line of JSON: the result, or
// the address at which its user must sign in. After that, an empty line waits for the user's answer.
const http = require("node:http");
const readline = require("node:readline");
const { once } = require("node:events");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { UnauthorizedError } = require("@modelcontextprotocol/sdk/client/auth.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main(url) {
  const callback = http.createServer().listen(0, "127.0.0.1");
  await once(callback, "listening");
  const redirectUrl = `http://127.0.0.1:${callback.address().port}/callback`;
  const answered = new Promise((resolve) =>
    callback.on("request", (request, response) => {
      response.end("Connected.");
      resolve(new URL(request.url, redirectUrl).searchParams);
    }),
  );

  const kept = { issued: 0 };
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: "Pocket <b>Chat</b>", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    state: () => "a b&c",
    clientInformation: () => kept.client,
    saveClientInformation: (client) => (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => Object.assign(kept, { tokens, issued: kept.issued + 1 }),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => (kept.verifier = verifier),
    redirectToAuthorization: (address) => (kept.signIn = address.href),
    invalidateCredentials: () => delete kept.tokens,
  };

  let transport;
  const call = async (name, args) => {
    const client = new Client({ name: "test", version: "1" });
    transport = new StreamableHTTPClientTransport(new URL(url), { authProvider });
    try {
      await client.connect(transport);
      await client.listTools();
      const result = await client.callTool({ name, arguments: JSON.parse(args) });
      await client.close();
      return { result: result.structuredContent ?? result.content, issued: kept.issued };
    } catch (error) {
      if (error instanceof UnauthorizedError) return { sign_in: kept.signIn };
      throw error;
    }
  };
  const finish = async () => {
    const answer = await answered;
    await transport.finishAuth(answer.get("code"));
    return { state: answer.get("state"), iss: answer.get("iss"), scope: kept.tokens.scope };
  };

  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, ...args] = line.split(" ");
    console.log(JSON.stringify(name ? await call(name, args.join(" ")) : await finish()));
  }
  process.exit();
}

main(process.argv[2]);
