// Removes a cluster when standard input closes, which happens however the cluster's starter ends.
import { finished } from "node:stream/promises";
import { removeCluster } from "./postgres-cluster.mjs";

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("Name the cluster's folder.");
await finished(process.stdin.resume());
await removeCluster(folder);
