import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Plugin } from 'vite';

/** Character maps, colour profiles, fonts and image decoders, each with its licence. */
const FOLDERS = ['cmaps', 'iccs', 'standard_fonts', 'wasm'];

/** Copies what PDF.js fetches by name when a document needs it. */
export const pdfFiles: Plugin = {
  name: 'pdf-files',
  apply: 'build',
  generateBundle() {
    const manifest = createRequire(import.meta.url).resolve('pdfjs-dist/package.json');
    const root = dirname(manifest);
    const { version } = JSON.parse(readFileSync(manifest, 'utf8'));
    const copy = (from: string, to = from): void => {
      const source = readFileSync(join(root, from));
      this.emitFile({ type: 'asset', fileName: `assets/pdfjs-${version}/${to}`, source });
    };
    // Not every host knows that .mjs is JavaScript.
    copy('legacy/build/pdf.worker.min.mjs', 'worker.js');
    copy('LICENSE');
    for (const folder of FOLDERS) {
      // The scripts there are for browsers without WebAssembly, where the app does not run.
      const names = readdirSync(join(root, folder)).filter((name) => !name.endsWith('.js'));
      for (const name of names) copy(`${folder}/${name}`);
    }
  },
};
