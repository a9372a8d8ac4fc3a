import tailwindcss from "@tailwindcss/vite";
import { tanstackRouter } from "@tanstack/router-plugin/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

const server = process.env.TASKFLOW_URL ?? "http://127.0.0.1:3001";

export default defineConfig({
  plugins: [tanstackRouter({ target: "react", autoCodeSplitting: true }), react(), tailwindcss()],
  resolve: { alias: { "@": `${import.meta.dirname}/src` } },
  build: {
    outDir: "../backend/taskflow/api/static",
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
  },
  server: { proxy: { "/api": server, "/socket.io": { target: server, ws: true } } },
  // Node 20 has JSON.rawJSON behind a flag.
  test: { execArgv: "rawJSON" in JSON ? [] : ["--harmony-json-parse-with-source"] },
});
