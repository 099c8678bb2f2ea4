import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generate } from "selfsigned";

/** Makes a CA and its certificate for localhost and 127.0.0.1. The CA's key is never stored. */
export async function createLoopbackCertificate() {
  // Elliptic-curve keys take milliseconds to make; RSA keys can take a second.
  const common = /** @type {const} */ ({
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - 3_600_000),
  });
  const ca = await generate([{ name: "commonName", value: "DPF Studio test CA" }], {
    ...common,
    extensions: [
      { name: "basicConstraints", cA: true, critical: true },
      { name: "keyUsage", keyCertSign: true, critical: true },
    ],
  });
  const server = await generate([{ name: "commonName", value: "localhost" }], {
    ...common,
    ca: { key: ca.private, cert: ca.cert },
    extensions: [
      { name: "basicConstraints", cA: false },
      { name: "keyUsage", digitalSignature: true, critical: true },
      { name: "extKeyUsage", serverAuth: true },
      {
        name: "subjectAltName",
        altNames: [
          { type: 2, value: "localhost" },
          { type: 7, ip: "127.0.0.1" },
        ],
      },
    ],
  });
  const caFile = join(tmpdir(), `dpf-test-ca-${randomUUID()}.pem`);
  await writeFile(caFile, `${ca.cert}\n`);
  return { key: server.private, cert: server.cert, caFile, remove: () => rmSync(caFile, { force: true }) };
}
