import { fileURLToPath } from 'node:url';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  root: here('.'),
  base: './',
  plugins: [react()],
  worker: { format: 'es' },
  build: {
    outDir: here('../dist/app'),
    emptyOutDir: true,
    // The content security policy lets no WebAssembly be fetched from a data: URL.
    assetsInlineLimit: 0,
    rolldownOptions: {
      input: { index: here('index.html'), 'save-worker': here('src/workers/save-worker.ts') },
      output: {
        // A service worker needs one lasting address, above the paths that it answers.
        entryFileNames: ({ name }) =>
          name === 'save-worker' ? '[name].js' : 'assets/[name]-[hash].js',
      },
    },
  },
});
