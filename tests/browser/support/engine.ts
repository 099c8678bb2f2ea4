import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { ApiError, Operations } from "../../../ui/src/api/bindings";
import { program } from "./places";

export type Reply = { ok: unknown } | { error: ApiError };

const STOP_TIMEOUT_MS = 3000;

/** The real engine, behind the bridge program's JSON lines. */
export class Engine {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  readonly #ended: Promise<Reply>;
  #lastId = 0;
  #stderr = "";

  constructor(env: NodeJS.ProcessEnv, cwd: string) {
    this.#child = spawn(program("dpf-bridge"), { env, cwd });
    this.#child.stderr.on("data", (chunk) => {
      this.#stderr += chunk;
    });
    // A write to a dead bridge is answered through #ended.
    this.#child.stdin.on("error", () => {});
    this.#ended = new Promise((resolve) => {
      const end = (cause: unknown): void =>
        resolve({ error: { kind: "failed", message: `dpf-bridge ended (${cause}) ${this.#stderr}`, problems: [] } });
      this.#child.on("error", end).on("close", (code, signal) => end(signal ?? code));
    });
    createInterface({ input: this.#child.stdout }).on("line", (line) => {
      const reply = JSON.parse(line);
      this.#waiting.get(reply.id)?.(reply);
      this.#waiting.delete(reply.id);
    });
  }

  send(operation: string, input: unknown): Promise<Reply> {
    const id = ++this.#lastId;
    const answered = new Promise<Reply>((resolve) => this.#waiting.set(id, resolve));
    this.#child.stdin.write(`${JSON.stringify({ id, operation, input: input ?? null })}\n`);
    return Promise.race([answered, this.#ended]);
  }

  /** Rejects with an Error that also has the fields of an ApiError. */
  async call<Name extends keyof Operations>(
    operation: Name,
    input: Operations[Name]["input"],
  ): Promise<Operations[Name]["output"]> {
    const reply = await this.send(operation, input);
    if ("error" in reply) throw Object.assign(new Error(), reply.error);
    return reply.ok as Operations[Name]["output"];
  }

  async stop(): Promise<void> {
    this.#child.stdin.end();
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    await this.#ended;
    clearTimeout(timer);
  }
}
