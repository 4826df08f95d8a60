import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The command is bundled, because loading hundreds of modules would be a third of the time of an `ls`. */
export default defineConfig({
  root: here('.'),
  ssr: {
    noExternal: [
      // These are hundreds of modules themselves, or mostly unused.
      ...['typebox', '@fastify/type-provider-typebox', 'valibot', 'fast-xml-parser'],
      // Every command loads these.
      ...['commander', 'cli-progress', 'comlink', 'lru-cache', 'p-limit', 'yocto-queue'],
      ...['aws4fetch', 'wasm-feature-detect'],
    ],
  },
  build: {
    ssr: true,
    outDir: here('../dist/cli'),
    emptyOutDir: true,
    license: { fileName: 'licenses.md' },
    rolldownOptions: {
      input: [here('cli/main.ts'), here('platform/coding-worker.ts')],
      external: [/^#wasm\//],
    },
  },
});
