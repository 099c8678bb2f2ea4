// A real SMTP server on 127.0.0.1. Import `startSmtpServer`, or run `node smtp-server.mjs '<options as JSON>'`:
// that prints {"port", "ca_file", "token_url"}, then each accepted message, one a line, until standard input closes.
// Each line of input is JSON for `configure`, and is answered with "configured".
import { realpathSync } from "node:fs";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { SMTPServer } from "smtp-server";
import { close, listen } from "./loopback.mjs";
import { parseMessage } from "./received-message.mjs";
import { startTokenEndpoint } from "./token-endpoint.mjs";

/** @typedef {import("./received-message.mjs").ReceivedMessage} ReceivedMessage */

/**
 * @typedef {object} SmtpOptions
 * @property {number} [port] Any free one by default.
 * @property {"none" | "starttls" | "tls"} [security] "none" by default.
 * @property {string} [user] Requires AUTH as this user.
 * @property {string} [password]
 * @property {import("./token-endpoint.mjs").OAuthClient} [oauth] Requires XOAUTH2 with a token from `tokenUrl`.
 * @property {string[]} [refuse] Recipients that get 550.
 * @property {string[]} [defer] Recipients that get 451.
 * @property {number} [sizeLimit] In bytes; advertised, and a larger message gets 552.
 * @property {boolean} [hideSize] Keeps `sizeLimit` a secret until a message breaks it.
 * @property {number} [maxRecipients] Further recipients of a message get 452.
 * @property {boolean} [down] Hangs up on every connection, while keeping its port.
 * @property {boolean} [withholdReply] Keeps each message but never says so.
 * @property {boolean} [stall] Accepts connections and never greets.
 * @property {number} [dropAfterData] Drops the connection instead of accepting each of the first N messages.
 * @property {(message: ReceivedMessage) => void | Promise<void>} [onMessage] Awaited before the 250 reply.
 */

/**
 * @typedef {object} SmtpServer
 * @property {number} port
 * @property {string | null} caFile The PEM file to trust, unless security is "none".
 * @property {string | null} tokenUrl
 * @property {ReceivedMessage[]} messages Grows as messages are accepted.
 * @property {(changes: SmtpOptions) => void} configure Changes how it treats connections, recipients and messages.
 * @property {() => Promise<void>} stop
 */

const LONGER_THAN_ANY_TEST_MS = 3_600_000;

/**
 * @param {SmtpOptions} [initial]
 * @returns {Promise<SmtpServer>}
 */
export async function startSmtpServer(initial = {}) {
  const options = { ...initial };
  const { security = "none", oauth, user } = options;
  if (!["none", "starttls", "tls"].includes(security)) throw new Error(`Unknown security: ${security}`);
  const certificate = security === "none" ? undefined : await createCertificate();
  const tokens = oauth && (await startTokenEndpoint(oauth));
  const requiresLogin = Boolean(user || oauth);
  /** @type {ReceivedMessage[]} */
  const messages = [];
  /** @type {Set<import("node:net").Socket>} */
  const sockets = new Set();
  let dropsLeft = options.dropAfterData ?? 0;

  /**
   * @param {import("smtp-server").SMTPServerDataStream} stream
   * @param {import("smtp-server").SMTPServerSession} session
   */
  async function receive(stream, session) {
    const raw = await buffer(stream);
    if (raw.length > (options.sizeLimit ?? Infinity)) throw refusal(552, "Message is too large");
    if (dropsLeft > 0) {
      dropsLeft -= 1;
      for (const socket of sockets) if (socket.remotePort === session.remotePort) socket.destroy();
      return;
    }
    const message = await parseMessage(raw, session);
    messages.push(message);
    await options.onMessage?.(message);
    if (options.withholdReply) await new Promise(() => {});
  }

  const smtp = new SMTPServer({
    name: "localhost",
    secure: security === "tls",
    ...(certificate && { key: certificate.key, cert: certificate.cert }),
    disabledCommands: [...(security === "none" ? ["STARTTLS"] : []), ...(requiresLogin ? [] : ["AUTH"])],
    authMethods: oauth ? ["XOAUTH2"] : ["PLAIN", "LOGIN"],
    allowInsecureAuth: security === "none",
    size: options.hideSize ? undefined : options.sizeLimit,
    disableReverseLookup: true,
    socketTimeout: LONGER_THAN_ANY_TEST_MS,
    onConnect(_session, greet) {
      if (!options.stall) greet();
    },
    onAuth({ username, password, accessToken }, _session, reply) {
      const knowsSecret = tokens ? accessToken === tokens.token : password === options.password;
      if (knowsSecret && (!user || username === user)) reply(null, { user: username });
      else reply(refusal(535, "Authentication failed"));
    },
    onRcptTo({ address }, { envelope }, reply) {
      if (isListed(address, options.refuse)) reply(refusal(550, `No such mailbox: ${address}`));
      else if (isListed(address, options.defer)) reply(refusal(451, `Try again later: ${address}`));
      else if (envelope.rcptTo.length >= (options.maxRecipients ?? Infinity)) reply(refusal(452, "Too many"));
      else reply();
    },
    onData(stream, session, reply) {
      receive(stream, session).then(() => reply(), reply);
    },
  });
  // Clients that hang up or reject the certificate are part of the tests.
  smtp.on("error", () => {});
  smtp.server.on("connection", (socket) => {
    if (options.down) socket.destroy();
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
  });

  async function stop() {
    for (const socket of sockets) socket.destroy();
    certificate?.remove();
    await Promise.all([close(smtp.server), tokens?.stop()]);
  }

  try {
    const port = await listen(smtp.server, options.port);
    const configure = (/** @type {SmtpOptions} */ changes) => void Object.assign(options, changes);
    return { port, configure, caFile: certificate?.caFile ?? null, tokenUrl: tokens?.url ?? null, messages, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Loaded only when needed, to keep start-up quick. */
async function createCertificate() {
  const { createLoopbackCertificate } = await import("./certificates.mjs");
  return createLoopbackCertificate();
}

/**
 * @param {number} responseCode
 * @param {string} message
 */
function refusal(responseCode, message) {
  return Object.assign(new Error(message), { responseCode });
}

/**
 * @param {string} address
 * @param {string[]} [list]
 */
function isListed(address, list = []) {
  return list.some((listed) => listed.toLowerCase() === address.toLowerCase());
}

/**
 * @param {object | string} value
 * @returns {Promise<void>} Settles once the line has left this process.
 */
function printLine(value) {
  return new Promise((resolve) => process.stdout.write(`${JSON.stringify(value)}\n`, () => resolve()));
}

/** @param {SmtpOptions} options */
async function serveUntilInputCloses(options) {
  const server = await startSmtpServer({ ...options, onMessage: printLine });
  await printLine({ port: server.port, ca_file: server.caFile, token_url: server.tokenUrl });
  for await (const line of createInterface({ input: process.stdin })) {
    server.configure(JSON.parse(line));
    await printLine("configured");
  }
  await server.stop();
}

const [, script, optionsJson = "{}"] = process.argv;
if (script?.endsWith("smtp-server.mjs") && realpathSync(script) === fileURLToPath(import.meta.url)) {
  // No top-level await, so that CommonJS test runners can load this module too.
  void serveUntilInputCloses(JSON.parse(optionsJson));
}
