import { useMantineColorScheme } from "@mantine/core";
import { type ReactNode, useEffect } from "react";
import { useAction } from "@/api";
import { formatCount, notifyError, notifySuccess } from "@/components";
import { useRunStarter } from "../processes/start/useRunStarter";
import { handleRequests } from "./requests";

/** Starts a run exactly as the process's own button does, with the same questions. */
export default function RequestHost(): ReactNode {
  const starter = useRunStarter();
  const { toggleColorScheme } = useMantineColorScheme();
  const retry = useAction("retry_mail", {
    onSuccess: ({ sent, notices }) =>
      notices.length > 0
        ? notifyError(new Error(notices.join("\n")))
        : notifySuccess(`Sent ${formatCount(sent, "message")}`),
  });
  useEffect(() =>
    handleRequests((request) => {
      if (request.kind === "run_process") starter.run(request.process);
      else if (request.kind === "retry_mail") retry.mutate(null);
      else toggleColorScheme();
    }),
  );
  return starter.dialog;
}
