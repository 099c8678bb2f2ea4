import { Button, Menu } from "@mantine/core";
import { IconCheck, IconChevronDown, IconDatabase, IconSettings, IconSparkles } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { CatalogInfo } from "@/api";
import { links } from "./location";
import { openDemo, openKnown, useSwitchCatalog } from "./switchCatalog";

export function CatalogSwitcher({ current, known }: { current: CatalogInfo; known: string[] }): ReactNode {
  const navigate = useNavigate();
  const switching = useSwitchCatalog();
  return (
    <Menu position="bottom-start" width={400}>
      <Menu.Target>
        <Button
          variant="subtle"
          color="gray"
          px={8}
          aria-label={`Catalog: ${current.name}`}
          loading={switching.isPending}
          leftSection={<IconDatabase size={14} />}
          rightSection={<IconChevronDown size={14} />}
        >
          {current.name}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {known.map((location) => (
          <Menu.Item
            key={location}
            rightSection={location === current.location && <IconCheck size={14} />}
            onClick={() => location !== current.location && switching.mutate(openKnown(location))}
          >
            {location}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item leftSection={<IconSparkles size={14} />} onClick={() => switching.mutate(openDemo)}>
          Open the demo
        </Menu.Item>
        <Menu.Item leftSection={<IconSettings size={14} />} onClick={() => navigate(links.settings("catalogs"))}>
          Manage catalogs
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
