import { Button, Grid, NumberInput, PasswordInput, Select, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { IconPlugConnected } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { call, type MailServerInfo, type Smtp, useAction, useOperation } from "@/api";
import { saveDefinition } from "@/app/saveDefinition";
import {
  type Draft,
  Editable,
  ErrorNotice,
  Loaded,
  Notice,
  notifySuccess,
  Only,
  Pane,
  PathInput,
  SaveButtons,
  Section,
  Toolbar,
  useDraft,
  useEnvironment,
} from "@/components";
import { SendTest } from "./SendTest";

const SECURITY = [
  { value: "starttls", label: "STARTTLS" },
  { value: "tls", label: "TLS" },
  { value: "none", label: "None" },
];
const DEFAULT_PORTS = { starttls: "587", tls: "465", none: "25" };
const SIGN_INS = [
  { value: "none", label: "None" },
  { value: "password", label: "User and password" },
  { value: "oauth", label: "OAuth2 (Microsoft 365)" },
];
const MICROSOFT_SCOPE = "https://outlook.office365.com/.default";

interface Form {
  smtp: Smtp;
  version: number | null;
  password: string;
}

export default function MailServerSettings(): ReactNode {
  return <Loaded query={useOperation("get_mail_server", null)}>{(info) => <MailServerForm info={info} />}</Loaded>;
}

function MailServerForm({ info }: { info: MailServerInfo }): ReactNode {
  const environment = useEnvironment();
  const draft = useDraft<Form, void>({
    // An operator saves the password, which is kept on this computer.
    needs: "operator",
    saved: { smtp: info.smtp, version: info.version, password: "" },
    problemsUnder: "smtp",
    onSave: async ({ smtp, password }, { version }) => {
      // First, so that mail which the new settings release finds it.
      if (password) await call("store_mail_password", { smtp, password });
      const replaces = version === null ? null : { name: "smtp", version };
      await saveDefinition({ definition: { kind: "smtp", value: smtp }, replaces });
    },
    onSaved: () => notifySuccess("Saved the mail server"),
  });
  const { smtp } = draft.value;
  const tried = { smtp, password: draft.value.password || null };
  const test = useAction("test_mail_server", { quiet: true });
  // A result says nothing about settings that have changed since.
  const isTested = JSON.stringify(test.variables) === JSON.stringify({ ...tried, to: null });

  return (
    <>
      <Toolbar actions={<SaveButtons draft={draft} />}>
        <Only needs="operator">
          <Button
            variant="default"
            leftSection={<IconPlugConnected size={14} />}
            loading={test.isPending}
            onClick={() => test.mutate({ ...tried, to: null })}
          >
            Test
          </Button>
          <SendTest send={(to) => call("test_mail_server", { ...tried, to })} />
        </Only>
      </Toolbar>
      <ErrorNotice banner error={draft.error ?? (isTested && test.error)} />
      {isTested && test.data && (
        <Notice banner tone="green">
          {test.data}
        </Notice>
      )}
      <Pane narrow>
        <Editable needs="architect">
          <Section title="Mail server">
            <Stack gap="sm">
              <Grid>
                <Grid.Col span={6}>
                  <TextInput label="Server" placeholder="mail.example.com" {...draft.text("smtp.host")} />
                </Grid.Col>
                <Grid.Col span={3}>
                  <Select label="Encryption" data={SECURITY} allowDeselect={false} {...draft.choice("smtp.security")} />
                </Grid.Col>
                <Grid.Col span={3}>
                  <NumberInput
                    label="Port"
                    placeholder={DEFAULT_PORTS[smtp.security]}
                    min={1}
                    max={65535}
                    allowDecimal={false}
                    allowNegative={false}
                    hideControls
                    {...draft.number("smtp.port")}
                  />
                </Grid.Col>
              </Grid>
              <SimpleGrid cols={2}>
                <TextInput label="From" placeholder="etl@example.com" {...draft.text("smtp.from")} />
                <TextInput
                  label="Outside production, send only to"
                  placeholder="etl-dev@example.com"
                  {...draft.optionalText("smtp.redirect_to")}
                />
              </SimpleGrid>
              {environment !== "production" && !smtp.redirect_to && (
                <Notice>
                  This is a {environment} catalog, so its mail is held until you name an address to send it to.
                </Notice>
              )}
            </Stack>
          </Section>
        </Editable>
        <Editable needs="operator">
          <SignIn key={info.version} draft={draft} info={info} />
        </Editable>
        <Editable needs="architect">
          <Section title="Advanced">
            <Grid>
              <Grid.Col span={9}>
                <PathInput
                  label="Certificate of a private authority"
                  placeholder="Only if this machine does not trust the server yet"
                  mode="open"
                  extensions={["pem", "crt", "cer"]}
                  {...draft.optionalText("smtp.ca_file")}
                />
              </Grid.Col>
              <Grid.Col span={3}>
                <TextInput label="Time-out" placeholder="30s" {...draft.optionalText("smtp.timeout")} />
              </Grid.Col>
            </Grid>
          </Section>
        </Editable>
      </Pane>
    </>
  );
}

function passwordAdvice({ password, password_variable }: MailServerInfo): string {
  if (password === "environment") return `Taken from ${password_variable}`;
  if (password === "keychain") return "In the keychain. Enter it again if the server or user changes";
  if (password === "memory")
    return `No keychain here: kept until the window closes. Set ${password_variable} to keep it`;
  return "Kept in this machine's keychain, never in the catalog";
}

function SignIn({ draft, info }: { draft: Draft<Form>; info: MailServerInfo }): ReactNode {
  const { oauth, user } = draft.value.smtp;
  const [wantsPassword, setWantsPassword] = useState(false);
  const method = oauth ? "oauth" : user || wantsPassword ? "password" : "none";

  function choose(next: string | null): void {
    setWantsPassword(next === "password");
    const client = next === "oauth" ? { token_url: "", client_id: "", scope: MICROSOFT_SCOPE } : null;
    draft.update((form) => ({
      ...form,
      password: "",
      smtp: { ...form.smtp, oauth: client, user: next === "none" ? null : form.smtp.user },
    }));
  }

  return (
    <Section title="Sign-in">
      <SimpleGrid cols={2} verticalSpacing="sm">
        <Select label="Method" data={SIGN_INS} value={method} allowDeselect={false} onChange={choose} />
        {method !== "none" && (
          <TextInput
            label={oauth ? "Mailbox" : "User"}
            placeholder={oauth ? "The From address" : undefined}
            onFocus={() => setWantsPassword(true)}
            {...draft.optionalText("smtp.user")}
          />
        )}
        {oauth && (
          <>
            <TextInput
              label="Token address"
              placeholder="https://login.microsoftonline.com/TENANT/oauth2/v2.0/token"
              {...draft.text("smtp.oauth.token_url")}
            />
            <TextInput label="Scope" {...draft.optionalText("smtp.oauth.scope")} />
            <TextInput label="Client ID" {...draft.text("smtp.oauth.client_id")} />
          </>
        )}
        {method !== "none" && (
          <PasswordInput
            label={oauth ? "Client secret" : "Password"}
            autoComplete="off"
            placeholder={info.password ? "Unchanged" : undefined}
            description={passwordAdvice(info)}
            inputWrapperOrder={["label", "input", "description", "error"]}
            {...draft.text("password")}
          />
        )}
      </SimpleGrid>
    </Section>
  );
}
