import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["**/target/", "**/.hookbox-sdk/", "host/guest-sdk/"]),
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { project: ["tsconfig.json", "tsconfig.node.json"] } },
    // tsc checks names, and knows which globals each kind of code has.
    rules: { "no-undef": "off" },
  },
  {
    // These stand for other people's hooks, which are CommonJS and read untyped JSON.
    files: ["tests/bench/peers/**", "tests/commands/jobs/hooks/**"],
    extends: [typescript.configs.disableTypeChecked],
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
);
