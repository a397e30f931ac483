// Bundles the page's script and style sheet as text, for the server and the report to put into one document.
import { build } from "esbuild";

/** The views borrow words from rules that also serve Node. What they do not use is left out, with all that it imports. */
const onlyWhatIsUsed = {
  name: "only-what-is-used",
  setup({ onResolve, resolve }) {
    onResolve({ filter: /./ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData || kind === "entry-point" || path.startsWith("preact")) return undefined;
      if (!path.startsWith(".")) return { external: true, sideEffects: false };
      return { ...(await resolve(path, { kind, resolveDir, pluginData: true })), sideEffects: false };
    });
  },
};

async function bundled(entry) {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    jsx: "automatic",
    jsxImportSource: "preact",
    write: false,
    plugins: [onlyWhatIsUsed],
    logLevel: "error",
  });
  const text = outputFiles[0].text.trim();
  if (/Dynamic require|<\/(script|style)|<!--/i.test(text)) throw new Error(`${entry} cannot be put into a page`);
  return JSON.stringify(text);
}

export const pageAssets = async () =>
  `export const SCRIPT: string = ${await bundled("src/web/browser/main.tsx")};
export const STYLE: string = ${await bundled("src/web/style.css")};\n`;
