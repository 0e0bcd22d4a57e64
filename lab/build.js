// Bundles web/ into dist/. With --check, it only makes sure that dist/ is up to date.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: { lab: "web/main.tsx" },
  outdir: "dist",
  bundle: true,
  minify: true,
  target: "es2022",
  legalComments: "none",
  metafile: true,
  write: false,
});

// Each page carries the libraries, so it must carry their licences.
const used = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const packages = new Set(used.flatMap((path) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []));
const licences = [...packages]
  .sort()
  .map((name) => `${name}\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);

for (const { path, text } of outputFiles) {
  const whole = path.endsWith(".js") ? `/*\n${licences.join("\n")}*/\n${text}` : text;
  if (/<\/(script|style)|<!--/i.test(whole)) throw new Error(`${path} cannot be put inside a page`);
  if (!process.argv.includes("--check")) writeFileSync(path, whole);
  else if (readFileSync(path, "utf8") !== whole) throw new Error(`${path} is stale: run \`npm run build\``);
}
