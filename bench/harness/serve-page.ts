import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type InlineConfig, preview } from 'vite';

export interface ServedPage {
  url: string;
  close(): Promise<void>;
}

/**
 * Builds the `index.html` in `folder` for production and serves it on loopback. `extraFiles` maps
 * a name beside the page to a file on disk.
 */
export async function servePage(
  folder: URL,
  extraFiles: Record<string, string> = {},
): Promise<ServedPage> {
  const outDir = await mkdtemp(join(tmpdir(), 'strew-bench-'));
  const removeBuild = () => rm(outDir, { recursive: true, force: true });
  const config: InlineConfig = {
    configFile: false,
    root: fileURLToPath(folder),
    logLevel: 'warn',
    build: { outDir, emptyOutDir: true },
    worker: { format: 'es' },
    preview: { host: '127.0.0.1', port: 0 },
  };
  try {
    await build(config);
    for (const [name, path] of Object.entries(extraFiles)) await copyFile(path, join(outDir, name));
    const server = await preview(config);
    return {
      url: server.resolvedUrls?.local[0] as string,
      close: () => server.close().finally(removeBuild),
    };
  } catch (error) {
    await removeBuild();
    throw error;
  }
}
