/**
 * @typedef {object} ReceivedMessage
 * @property {string} from The envelope's sender.
 * @property {string[]} to The envelope's accepted recipients.
 * @property {boolean} secure Whether it came over TLS.
 * @property {string | null} user Who logged in.
 * @property {string} raw
 * @property {string | null} subject
 * @property {string | null} text
 * @property {string | null} html
 * @property {string | null} message_id With its angle brackets.
 * @property {Record<string, string>} headers By lower-case name; a repeated header has one line for each value.
 * @property {{ name: string | null, size: number, base64: string }[]} attachments
 */

/**
 * @param {Buffer} raw
 * @param {import("smtp-server").SMTPServerSession} session
 * @returns {Promise<ReceivedMessage>}
 */
export async function parseMessage(raw, { envelope, secure, user }) {
  // Loaded late, because it would double the server's start-up time.
  const { simpleParser } = await import("mailparser");
  // Tests must see what was sent, so the parser may not derive or rewrite a body.
  const mail = await simpleParser(raw, { skipHtmlToText: true, skipTextToHtml: true, keepCidLinks: true });
  return {
    from: envelope.mailFrom ? envelope.mailFrom.address : "",
    to: envelope.rcptTo.map(({ address }) => address),
    secure,
    user: user || null,
    raw: raw.toString(),
    subject: mail.subject ?? null,
    text: mail.text || null,
    html: mail.html || null,
    message_id: mail.messageId ?? null,
    headers: headerTexts(mail),
    attachments: mail.attachments.map(({ filename, size, content }) => ({
      name: filename ?? null,
      size,
      base64: content.toString("base64"),
    })),
  };
}

/** @param {import("mailparser").ParsedMail} mail */
function headerTexts({ headerLines, headers }) {
  /** @type {Map<string, string[]>} */
  const written = new Map();
  for (const { key, line } of headerLines) {
    const unfolded = line.slice(line.indexOf(":") + 1).replaceAll(/\r?\n/g, "");
    written.set(key, [...(written.get(key) ?? []), unfolded.trim()]);
  }
  return Object.fromEntries(
    [...written].map(([name, values]) => {
      const decoded = values.length === 1 ? headers.get(name) : undefined;
      if (typeof decoded === "string") return [name, decoded];
      const addresses = decoded && "text" in decoded ? decoded.text : undefined;
      return [name, typeof addresses === "string" ? addresses : values.join("\n")];
    }),
  );
}
