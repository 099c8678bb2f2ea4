import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  resolve: { tsconfigPaths: true },
  build: {
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    // Chunks are read from disk, never downloaded.
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    // Libraries carry directives, such as "use client", that mean nothing in this bundle.
    rolldownOptions: { onLog: (level, log, report) => log.code !== "MODULE_LEVEL_DIRECTIVE" && report(level, log) },
  },
});
