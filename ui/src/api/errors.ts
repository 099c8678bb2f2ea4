import type { ApiError } from "./bindings";

/** Gives anything thrown the engine's error shape, so that screens handle only one. */
export function toApiError(thrown: unknown): ApiError {
  if (typeof thrown === "object" && thrown !== null && "kind" in thrown && "problems" in thrown) {
    return thrown as ApiError;
  }
  return { kind: "failed", message: thrown instanceof Error ? thrown.message : String(thrown), problems: [] };
}
