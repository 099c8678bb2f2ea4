import { invoke } from "@tauri-apps/api/core";

export interface PathRequest {
  mode: "open" | "save" | "folder";
  title: string;
  /** Without the dot. */
  extensions?: string[];
  fileName?: string;
}

/** Opens a native dialog. Resolves with null when it is dismissed. */
export function pickPath({ mode, title, extensions = [], fileName }: PathRequest): Promise<string | null> {
  return invoke("pick_path", { request: { mode, title, extensions, file_name: fileName ?? null } });
}

/** Tells the window whether to ask before it closes. */
export function setUnsaved(unsaved: boolean): Promise<void> {
  return invoke("set_unsaved", { unsaved });
}

/** The same as the title bar's button: it asks first if anything would be lost. */
export function closeWindow(): Promise<void> {
  return invoke("plugin:window|close", { label: "main" });
}
