import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { close, listen } from "./loopback.mjs";

/** @typedef {{ clientId: string, clientSecret: string }} OAuthClient */

/**
 * Starts an OAuth2 client-credentials endpoint (RFC 6749, section 4.4) that knows one client.
 * @param {OAuthClient} client
 */
export async function startTokenEndpoint(client) {
  const token = randomUUID();
  const server = createServer(async (request, response) => {
    const reply = (/** @type {number} */ status, /** @type {object} */ body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const form = new URLSearchParams(await text(request).catch(() => ""));
    if (request.method !== "POST" || request.url !== "/token") return reply(400, { error: "invalid_request" });
    if (form.get("grant_type") !== "client_credentials") return reply(400, { error: "unsupported_grant_type" });
    if (!identifies(client, form, request.headers.authorization)) return reply(401, { error: "invalid_client" });
    return reply(200, { access_token: token, token_type: "Bearer", expires_in: 3600 });
  });
  const port = await listen(server);
  return {
    url: `http://127.0.0.1:${port}/token`,
    token,
    stop: async () => {
      server.closeAllConnections();
      await close(server);
    },
  };
}

/**
 * A client may send its secret in the form, or form-encoded inside Basic authentication.
 * @param {OAuthClient} client
 * @param {URLSearchParams} form
 * @param {string | undefined} authorization
 */
function identifies(client, form, authorization) {
  const pair = authorization?.startsWith("Basic ") && Buffer.from(authorization.slice(6), "base64").toString();
  const given = pair ? new URLSearchParams(`client_id=${pair.replace(":", "&client_secret=")}`) : form;
  return given.get("client_id") === client.clientId && given.get("client_secret") === client.clientSecret;
}
