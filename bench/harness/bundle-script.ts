import { fileURLToPath } from 'node:url';
import { build, type Rolldown } from 'vite';

/** One module and its imports as a classic script, to run inside a page that is not ours to build. */
export async function bundleScript(entry: URL): Promise<string> {
  const [bundle] = (await build({
    configFile: false,
    logLevel: 'warn',
    build: {
      write: false,
      lib: { entry: fileURLToPath(entry), formats: ['iife'], name: 'script' },
    },
  })) as [Rolldown.RolldownOutput];
  return bundle.output[0].code;
}
