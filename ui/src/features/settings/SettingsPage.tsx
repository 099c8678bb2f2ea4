import type { ReactNode } from "react";
import { useSearchParam } from "@/app/location";
import { extensions } from "@/app/registry";
import { Page, PageTabs } from "@/components";

const tabs = extensions("settingsSections").map(({ id, label, component: Content }) => ({
  id,
  label,
  content: <Content />,
}));

export default function SettingsPage(): ReactNode {
  const [section, setSection] = useSearchParam("section");
  return (
    <Page title="Settings">
      <PageTabs tabs={tabs} value={section} onChange={setSection} />
    </Page>
  );
}
