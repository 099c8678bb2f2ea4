import { once } from "node:events";

/**
 * @param {import("node:net").Server} server
 * @param {number} [port] Any free one by default.
 * @returns {Promise<number>} The port it listens on.
 */
export async function listen(server, port = 0) {
  await once(server.listen(port, "127.0.0.1"), "listening");
  return /** @type {import("node:net").AddressInfo} */ (server.address()).port;
}

/** @param {import("node:net").Server} server */
export async function close(server) {
  await new Promise((resolve) => server.close(resolve));
}
