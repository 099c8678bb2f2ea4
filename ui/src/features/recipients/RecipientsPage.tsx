import { Button } from "@mantine/core";
import { IconDownload, IconPlus, IconUpload } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { pickPath, useAction } from "@/api";
import { links, useSearchParam } from "@/app/location";
import { formatCount, notifyError, Only, Page, PageTabs, ReadOnlyBadge } from "@/components";
import { GridTab } from "./GridTab";
import { GroupsTab } from "./GroupsTab";
import { ImportDialog } from "./ImportDialog";
import { PeopleTab } from "./PeopleTab";
import { PersonForm } from "./PersonForm";
import { EVERYONE } from "./queries";
import { Replacements } from "./Replacements";

export default function RecipientsPage(): ReactNode {
  const [tab = "people", setTab] = useSearchParam("tab");
  const [dialog, open] = useSearchParam("open");
  const [filter, setFilter] = useState(EVERYONE);
  const navigate = useNavigate();
  const save = useAction("export_people", { success: (count) => `Exported ${formatCount(count, "person", "people")}` });
  const isFiltered = tab === "people" && Object.values(filter).some(Boolean);

  async function exportPeople(): Promise<void> {
    const file = await pickPath({
      mode: "save",
      title: "Export recipients",
      extensions: ["xlsx"],
      fileName: "Recipients.xlsx",
    });
    if (file !== null) save.mutate({ file, filter: isFiltered ? filter : EVERYONE });
  }
  const importButton = (
    <Only needs="recipient_admin">
      <Button variant="default" leftSection={<IconUpload size={14} />} onClick={() => open("import")}>
        Import
      </Button>
    </Only>
  );
  const actions = (
    <>
      {importButton}
      <Button
        variant="default"
        leftSection={<IconDownload size={14} />}
        loading={save.isPending}
        onClick={() => exportPeople().catch(notifyError)}
      >
        {isFiltered ? "Export these" : "Export"}
      </Button>
      <Only needs="recipient_admin">
        <Button leftSection={<IconPlus size={14} />} onClick={() => open("new")}>
          Add person
        </Button>
      </Only>
    </>
  );
  const people = (
    <PeopleTab
      filter={filter}
      onFilter={(change) => setFilter((old) => ({ ...old, ...change }))}
      firstStep={importButton}
    />
  );
  return (
    <Page title="Recipients" meta={<ReadOnlyBadge needs="recipient_admin" />} actions={actions}>
      <PageTabs
        value={tab}
        onChange={setTab}
        tabs={[
          { id: "people", label: "People", content: people },
          { id: "groups", label: "Groups", content: <GroupsTab /> },
          { id: "grid", label: "Who gets what", content: <GridTab /> },
          { id: "replacements", label: "Replacements", content: <Replacements /> },
        ]}
      />
      {dialog === "import" && <ImportDialog onClose={() => open(null)} />}
      {dialog === "new" && (
        <PersonForm onClose={() => open(null)} onSaved={(email) => navigate(links.recipients(email))} />
      )}
    </Page>
  );
}
