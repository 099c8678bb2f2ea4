import { Button, Menu, Text } from "@mantine/core";
import { IconCheck, IconChevronDown, IconDatabase, IconSettings, IconSparkles } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { CatalogInfo, KnownCatalog } from "@/api";
import { links } from "./location";
import { openDemo, openKnown, useSwitchCatalog } from "./switchCatalog";

export function CatalogSwitcher({ current, known }: { current: CatalogInfo; known: KnownCatalog[] }): ReactNode {
  const navigate = useNavigate();
  const switching = useSwitchCatalog();
  return (
    <Menu position="bottom-start" width={380} withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <Button
          variant="subtle"
          color="gray"
          px={8}
          maw={360}
          c="var(--dpf-text)"
          aria-label={`Catalog: ${current.name}`}
          loading={switching.isPending}
          leftSection={<IconDatabase size={14} />}
          rightSection={<IconChevronDown size={14} />}
        >
          {current.name}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {known.map((catalog) => {
          const isOpen = catalog.location === current.location;
          return (
            <Menu.Item
              key={catalog.location}
              aria-current={isOpen}
              rightSection={isOpen && <IconCheck size={14} />}
              styles={{ itemLabel: { minWidth: 0 } }}
              onClick={() => !isOpen && switching.mutate(openKnown(catalog))}
            >
              <Text truncate fw={500}>
                {catalog.name}
              </Text>
              <Text truncate size="xs" c="dimmed">
                {catalog.is_demo ? "Sample processes on a small warehouse" : catalog.location}
              </Text>
            </Menu.Item>
          );
        })}
        <Menu.Divider />
        {!known.some((catalog) => catalog.is_demo) && (
          <Menu.Item leftSection={<IconSparkles size={14} />} onClick={() => switching.mutate(openDemo)}>
            Open the demo
          </Menu.Item>
        )}
        <Menu.Item leftSection={<IconSettings size={14} />} onClick={() => navigate(links.settings("catalogs"))}>
          Manage catalogs
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
