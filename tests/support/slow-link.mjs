// A loopback relay that holds everything back, as a VPN does.
import { connect, createServer } from "node:net";
import { listen } from "./loopback.mjs";

/**
 * Returns `url` as reached over a link with this round-trip time. The relay does not keep the process alive.
 * @param {string} url
 * @param {number} roundTripMs
 */
export async function overSlowLink(url, roundTripMs) {
  const [direct, relayed] = [new URL(url), new URL(url)];
  /** @type {(from: import("node:net").Socket, to: import("node:net").Socket) => void} */
  function pass(from, to) {
    from.on("data", (bytes) => setTimeout(() => to.write(bytes), roundTripMs / 2));
    from.on("close", () => setTimeout(() => to.end(), roundTripMs / 2));
    from.on("error", () => to.destroy());
  }
  const relay = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: direct.hostname, port: Number(direct.port), noDelay: true });
    pass(near, far);
    pass(far, near);
  });
  relayed.port = String(await listen(relay));
  relay.unref();
  return relayed.href;
}
