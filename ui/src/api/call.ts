import { invoke } from "@tauri-apps/api/core";
import type { Operations } from "./bindings";
import { toApiError } from "./errors";

export type OperationName = keyof Operations;
export type Input<Name extends OperationName> = Operations[Name]["input"];
export type Output<Name extends OperationName> = Operations[Name]["output"];

/** The one way into the engine. Rejects with an `ApiError`. */
export async function call<Name extends OperationName>(operation: Name, input: Input<Name>): Promise<Output<Name>> {
  try {
    return await invoke<Output<Name>>("call", { operation, input });
  } catch (thrown) {
    throw toApiError(thrown);
  }
}
