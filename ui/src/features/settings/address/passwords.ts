import { notifications } from "@mantine/notifications";
import type { PasswordSource } from "@/api";

export function describePassword(source: PasswordSource | null, variable: string): string {
  if (source === null) return "None stored";
  return { environment: `From ${variable}`, keychain: "In the keychain", memory: "Until the window closes" }[source];
}

/** After storing one: says so if it will not last. */
export function warnIfNotKept(source: PasswordSource | null, variable: string): void {
  if (source !== "memory") return;
  notifications.show({
    title: "The password is kept only until the window closes",
    message: `No keychain would take it. For the dpf command and for next time, set ${variable}.`,
    color: "yellow",
    autoClose: false,
  });
}
