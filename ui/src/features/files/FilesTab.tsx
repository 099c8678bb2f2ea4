import { IconFileImport } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { links } from "@/app/location";
import { DataTable, EmptyState, LinkButton, Loaded, SearchInput, Toolbar } from "@/components";
import { COLUMNS } from "./columns";
import { FileDetails } from "./FileDetails";
import { useFiles } from "./useFiles";

export default function FilesTab({ process }: { process: string }): ReactNode {
  const [search, setSearch] = useState("");
  const [opened, setOpened] = useState<number>();
  const files = useFiles({ process, search });
  const file = files.data?.find(({ id }) => id === opened);
  const empty = search ? (
    <EmptyState icon={IconFileImport} title="No file matches">
      Search for another part of its name.
    </EmptyState>
  ) : (
    <EmptyState
      icon={IconFileImport}
      title="No files yet"
      action={<LinkButton target={links.process(process)}>Go to the steps</LinkButton>}
    >
      Add a File step and run the process to see its files here.
    </EmptyState>
  );
  return (
    <>
      <Toolbar>
        <SearchInput label="Search by file name" onSearch={setSearch} />
      </Toolbar>
      <Loaded query={files}>
        {(rows) => (
          <DataTable
            label="Files"
            columns={Object.values(COLUMNS)}
            rows={rows}
            rowKey={({ id }) => id}
            onOpen={({ id }) => setOpened(id)}
            paging={files}
            empty={empty}
          />
        )}
      </Loaded>
      {file && <FileDetails file={file} onClose={() => setOpened(undefined)} />}
    </>
  );
}
