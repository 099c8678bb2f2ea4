import { Combobox, Input, Modal, UnstyledButton, useCombobox } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconArrowRight, IconSearch } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, use, useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { toApiError } from "@/api/errors";
import { allowed, notifyError, RolesContext, useShortcut } from "@/components";
import { useNavEntries } from "./access";
import type { PaletteAction } from "./feature";
import { features } from "./registry";
import classes from "./Shell.module.css";

const TITLE = "Find anything";
const MAX_RESULTS = 50;

const featureActions = features.flatMap((feature) => feature.actions ?? []);

function matches({ label, hint = "" }: PaletteAction, text: string): boolean {
  const haystack = `${label} ${hint}`.toLowerCase();
  return text
    .toLowerCase()
    .split(/\s+/)
    .every((word) => haystack.includes(word));
}

/** A name that was typed in full takes Enter from those that only hold it. */
function distance({ label }: PaletteAction, text: string): number {
  return label.toLowerCase() === text.toLowerCase() ? 0 : 1;
}

/** One search that fails does not hide what the others found. */
async function searchFeatures(text: string): Promise<{ actions: PaletteAction[]; failure?: string }> {
  const results = await Promise.allSettled(features.map((feature) => feature.search?.(text) ?? []));
  const failed = results.find((result) => result.status === "rejected");
  const actions = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  return { actions, failure: failed && toApiError(failed.reason).message };
}

function Finder({ onDone }: { onDone: () => void }): ReactNode {
  const navigate = useNavigate();
  const [query, setQuery] = useState("");
  const text = query.trim();
  const [settled] = useDebouncedValue(text, 100);
  const found = useQuery({
    queryKey: ["palette", settled],
    queryFn: () => searchFeatures(settled),
    enabled: settled !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const current = settled === text && !found.isPlaceholderData;
  // Earlier results stay only while they still match, so that Enter never opens the wrong thing.
  const objects = text === "" ? [] : (found.data?.actions ?? []).filter((action) => current || matches(action, text));
  const screens = useNavEntries().map(({ label, icon, to }) => ({ label, icon, hint: "Screen", target: { to } }));
  const fixed = [...screens, ...featureActions].filter((action) => matches(action, text));
  const candidates = allowed<PaletteAction>(use(RolesContext), [...fixed, ...objects]);
  const actions = candidates.toSorted((a, b) => distance(a, text) - distance(b, text)).slice(0, MAX_RESULTS);

  async function perform({ run, target }: PaletteAction): Promise<void> {
    onDone();
    await run?.();
    if (target) await navigate(target);
  }

  const store = useCombobox({ opened: true });
  const { selectFirstOption } = store;
  const first = actions[0]?.label;
  useEffect(() => {
    if (first !== undefined) selectFirstOption();
  }, [first, selectFirstOption]);

  function submit(index: string): void {
    const action = actions[Number(index)];
    if (action) perform(action).catch(notifyError);
  }

  const searching = !current || found.isFetching;
  const note = found.data?.failure ?? (actions.length === 0 && (searching ? "Searching…" : "Nothing matches"));
  return (
    <Combobox store={store} onOptionSubmit={submit}>
      <Combobox.EventsTarget withExpandedAttribute>
        <Input
          autoFocus
          data-autofocus
          aria-label={TITLE}
          placeholder={TITLE}
          variant="unstyled"
          size="lg"
          leftSection={<IconSearch size={16} />}
          value={query}
          onChange={(event) => setQuery(event.currentTarget.value)}
        />
      </Combobox.EventsTarget>
      <Combobox.Options aria-label="Results" className={classes.results} tabIndex={0}>
        {actions.map(({ label, hint, icon: Icon = IconArrowRight }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the highlight belongs to a position
          <Combobox.Option key={index} value={String(index)} className={classes.action}>
            <Icon size={16} />
            <span>{label}</span> <small>{hint}</small>
          </Combobox.Option>
        ))}
      </Combobox.Options>
      {note && (
        <Combobox.Empty role="status" p="lg">
          {note}
        </Combobox.Empty>
      )}
    </Combobox>
  );
}

export function Palette(): ReactNode {
  const [opened, setOpened] = useState(false);
  const opener = useRef<Element | null>(null);
  function open(): void {
    opener.current = document.activeElement;
    // At once, or a quick typist's first letters would go to the page behind.
    flushSync(() => setOpened(true));
  }
  function close(): void {
    flushSync(() => setOpened(false));
    if (opener.current instanceof HTMLElement) opener.current.focus();
  }
  useShortcut("mod+K", opened ? close : open);
  return (
    <>
      <UnstyledButton className={classes.search} onClick={open}>
        <IconSearch size={14} />
        {TITLE}
        <kbd>Ctrl K</kbd>
      </UnstyledButton>
      <Modal
        opened={opened}
        onClose={close}
        returnFocus={false}
        withCloseButton={false}
        padding={0}
        size={580}
        yOffset="12vh"
        transitionProps={{ duration: 0 }}
        attributes={{ content: { "aria-label": TITLE } }}
        onKeyDown={(event) => event.key === "Escape" && close()}
      >
        <Finder onDone={close} />
      </Modal>
    </>
  );
}
