import js from "@eslint/js";
import globals from "globals";

// The files of release 07f2804 are older than this check. Every other file is linted.
const RELEASED = [
  "probar_tui/lint/v8.js",
  "probar_tui/page/client.js",
  "probar_tui/page/conditions.js",
  "probar_tui/page/finder.js",
  "probar_tui/page/helpers.js",
  "probar_tui/page/locate.js",
  "probar_tui/page/looks.js",
  "probar_tui/page/memory.js",
  "probar_tui/page/monitor.js",
  "probar_tui/page/relay.js",
  "probar_tui/page/sights.js",
  "probar_tui/page/tape-answers.js",
  "probar_tui/page/tape-input.js",
  "probar_tui/page/tape-state.js",
  "probar_tui/page/tape.js",
  "probar_tui/page/telemetry.js",
  "probar_tui/page/timing.js",
  "scenarios/demo/app.js",
  "scenarios/demo/engine.js",
  "scenarios/demo/places.js",
  "scenarios/demo/worker.js",
];

export default [
  { ignores: [".venv/", ".cache/", "dist/", ...RELEASED] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, ...globals.worker } },
    rules: { eqeqeq: ["error", "smart"], "no-shadow": "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: ["probar_tui/page/*.js"], languageOptions: { sourceType: "script" } },
];
