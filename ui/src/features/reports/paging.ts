import type { ReportPage } from "@/api";

export const firstPage = (code: string): ReportPage => ({ code, offset: 0, limit: 100 });

export const nextPage = (rows: unknown[], page: ReportPage): ReportPage | undefined =>
  rows.length < page.limit ? undefined : { ...page, offset: page.offset + page.limit };
