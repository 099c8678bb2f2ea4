import { Button, SegmentedControl } from "@mantine/core";
import { IconMail, IconRefresh } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type MailStatus, useAction, useOperation, usePages } from "@/api";
import { links, useSearchParam } from "@/app/location";
import {
  confirm,
  DataTable,
  EmptyState,
  formatCount,
  formatNumber,
  LinkButton,
  Loaded,
  notifyError,
  notifySuccess,
  Only,
  Page,
  SearchInput,
  Split,
  Toolbar,
} from "@/components";
import { COLUMNS } from "./columns";
import { MailDetail } from "./MailDetail";

const PAGE_SIZE = 100;
const FILTERS = { waiting: "Waiting", held: "Held", sent: "Sent", refused: "Refused" } as const;
type Filter = keyof typeof FILTERS;
const isFilter = (text: string | undefined): text is Filter => text !== undefined && Object.hasOwn(FILTERS, text);

export default function MailPage(): ReactNode {
  const [id, setId] = useSearchParam("id");
  const [shown, setShown] = useSearchParam("status");
  const [search, setSearch] = useState("");
  const status: MailStatus | null = isFilter(shown) ? shown : null;
  const unsent = useOperation("unsent_mail", null).data;
  const pages = usePages(
    "list_mail",
    { status, search, run: null, before: null, limit: PAGE_SIZE },
    {
      rows: (page) => page,
      next: (page, input) => (page.length < PAGE_SIZE ? undefined : { ...input, before: page.at(-1)?.id ?? null }),
    },
  );
  const retry = useAction("retry_mail", {
    onSuccess: ({ sent, failed, notices }) =>
      failed > 0 ? notifyError(notices.join("\n")) : notifySuccess(`Sent ${formatCount(sent, "message")}`),
  });
  const discard = useAction("discard_mail", { success: (count) => `Discarded ${formatCount(count, "message")}` });

  async function discardHeld(): Promise<void> {
    const message = "It stays in this list, and you can still resend it.";
    if (await confirm({ title: "Discard all held mail?", message, action: "Discard", danger: true }))
      discard.mutate(null);
  }

  const filters = Object.entries(FILTERS).map(([value, label]) => {
    const count = isFilter(value) && value !== "sent" ? unsent?.[value] : 0;
    return { value, label: count ? `${label} (${formatNumber(count)})` : label };
  });
  const selected = id && /^\d{1,9}$/.test(id) ? Number(id) : null;
  const list = (
    <Loaded query={pages}>
      {(rows) => (
        <DataTable
          label="Mail"
          columns={selected === null ? Object.values(COLUMNS) : [COLUMNS.status, COLUMNS.subject, COLUMNS.written]}
          rows={rows}
          rowKey={(mail) => mail.id}
          selectedKey={selected}
          onOpen={(mail) => setId(String(mail.id))}
          paging={pages}
          empty={<NoMail isFiltered={status !== null || search !== ""} />}
        />
      )}
    </Loaded>
  );

  return (
    <Page
      title="Mail"
      actions={
        <>
          {Boolean(unsent?.held) && (
            <Only needs="operator">
              <Button variant="default" loading={discard.isPending} onClick={discardHeld}>
                Discard held mail
              </Button>
            </Only>
          )}
          {Boolean(unsent?.waiting) && (
            <Only needs="operator">
              <Button
                leftSection={<IconRefresh size={14} />}
                loading={retry.isPending}
                onClick={() => retry.mutate(null)}
              >
                Send waiting mail
              </Button>
            </Only>
          )}
        </>
      }
    >
      <Toolbar>
        <SearchInput label="Search subjects and addresses" onSearch={setSearch} />
        <SegmentedControl
          aria-label="Status"
          data={[{ value: "all", label: "All" }, ...filters]}
          value={status ?? "all"}
          onChange={(value) => setShown(value === "all" ? null : value)}
        />
      </Toolbar>
      <Split
        size={selected === null ? "100%" : "44%"}
        first={list}
        second={
          selected !== null && <MailDetail key={selected} id={selected} onOpen={(other) => setId(other?.toString())} />
        }
      />
    </Page>
  );
}

function NoMail({ isFiltered }: { isFiltered: boolean }): ReactNode {
  if (isFiltered) {
    return (
      <EmptyState icon={IconMail} title="No such mail">
        Choose All, or search for something else.
      </EmptyState>
    );
  }
  return (
    <EmptyState
      icon={IconMail}
      title="No mail yet"
      action={
        <>
          <LinkButton target={links.processes()}>Open processes</LinkButton>
          <LinkButton variant="default" target={links.settings("mail")}>
            Set up the mail server
          </LinkButton>
        </>
      }
    >
      Choose who is told on a process's Emails tab. Every message then appears here, as it was sent.
    </EmptyState>
  );
}
