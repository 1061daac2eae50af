import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".*/", "**/dist/", "bench/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "What players write must stay text: build nodes with shell/dom.js.",
        })),
      ],
    },
  },
  { files: ["client/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
