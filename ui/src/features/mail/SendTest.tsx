import { Button, Group, Popover, Stack, TextInput } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { IconSend } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { ErrorNotice, Notice } from "@/components";

interface SendTestProps {
  /** Resolves with where it went. */
  send: (address: string) => Promise<string>;
  size?: "xs";
}

/** A button that asks for the user's own address, and remembers it. */
export function SendTest({ send, size }: SendTestProps): ReactNode {
  const [opened, setOpened] = useState(false);
  const [address, setAddress] = useLocalStorage({ key: "dpf-test-address", defaultValue: "" });
  const test = useMutation({ mutationFn: send });
  function toggle(): void {
    test.reset();
    setOpened(!opened);
  }
  return (
    <Popover opened={opened} onChange={setOpened} width={360} position="bottom-end" shadow="md" trapFocus returnFocus>
      <Popover.Target>
        <Button variant="default" size={size} leftSection={<IconSend size={14} />} onClick={toggle}>
          Send me a test
        </Button>
      </Popover.Target>
      <Popover.Dropdown>
        <form
          noValidate
          onSubmit={(event) => {
            event.preventDefault();
            test.mutate(address);
          }}
        >
          <Stack gap="xs">
            <Group gap="xs" align="flex-end">
              <TextInput
                label="Your address"
                type="email"
                flex={1}
                value={address}
                onChange={(event) => setAddress(event.currentTarget.value)}
              />
              <Button type="submit" disabled={!address.trim()} loading={test.isPending}>
                Send
              </Button>
            </Group>
            {test.data && <Notice tone="green">{test.data}</Notice>}
            <ErrorNotice error={test.error} />
          </Stack>
        </form>
      </Popover.Dropdown>
    </Popover>
  );
}
