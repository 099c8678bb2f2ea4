// The palette closes before it acts, so whatever needs a dialog or the window's state is handed to RequestHost.

export type Request = { kind: "run_process"; process: string } | { kind: "retry_mail" } | { kind: "switch_scheme" };

let handler: ((request: Request) => void) | undefined;

export function request(wanted: Request): void {
  handler?.(wanted);
}

export function handleRequests(handle: (request: Request) => void): () => void {
  handler = handle;
  return () => {
    handler = undefined;
  };
}
