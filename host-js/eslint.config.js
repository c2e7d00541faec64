// Paths are relative to the repository's root, where `npm run lint` runs, so that examples/ and tests/ count.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores([".venv*/", "build/", "**/dist/", "**/target/", "host-js/generated/", "host-python/"]),
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.nodeBuiltin } } },
  { files: ["**/*.{ts,tsx}"], extends: [typescript.configs.strict] },
  {
    files: ["host-js/src/**/*.ts", "host-js/dashboard/**/*.{ts,tsx}"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
);
