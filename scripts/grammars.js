// Packs the parser and its grammars into dist/grammars/, at a tenth of their size.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const GRAMMARS = "node_modules/@vscode/tree-sitter-wasm";
const LANGUAGES = ["javascript", "typescript", "tsx", "python", "go", "rust", "java", "ruby", "cpp", "bash"];

/** Has the bundles read the packed copies, where the source reads the packages. */
export const packedGrammars = {
  name: "packed-grammars",
  setup({ onLoad }) {
    onLoad({ filter: /syntax[/\\]wasm\.ts$/ }, () => ({
      contents: `export const wasmOf = (name) => require("node:zlib").gunzipSync(
        require("node:fs").readFileSync(new URL("grammars/" + name + ".wasm.gz", import.meta.url)));`,
    }));
  },
};

/** Returns the files that went in. */
export function writeGrammars() {
  const files = [
    ["parser", "node_modules/web-tree-sitter/web-tree-sitter.wasm"],
    ...LANGUAGES.map((name) => [name, `${GRAMMARS}/wasm/tree-sitter-${name}.wasm`]),
  ];
  mkdirSync("dist/grammars");
  for (const [name, file] of files) writeFileSync(`dist/grammars/${name}.wasm.gz`, gzipSync(readFileSync(file)));
  return files.map(([, file]) => file);
}
