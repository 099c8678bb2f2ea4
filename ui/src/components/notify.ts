import { notifications } from "@mantine/notifications";
import { toApiError } from "@/api/errors";

export function notifySuccess(message: string): void {
  notifications.show({ message, color: "green", role: "status" });
}

/** Stays until it is dismissed: a failure must not slip by unread. */
export function notifyError(error: unknown): void {
  const { message } = toApiError(error);
  notifications.show({ id: message, title: "That did not work", message, color: "red", autoClose: false });
}
