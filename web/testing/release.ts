// Release 1, built from this repository's history, for tests of what it makes of today's vaults.

import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cacheFolder } from '../../scripts/conda.mjs';
import { ProviderError } from '../engine/errors.ts';
import type { createVault, openVault, Platform, Provider } from '../engine/index.ts';

const COMMIT = '920b5036d50fee32b1b0e8f2973a2434a286c11a';
/** Raise it with any change to how the release is built. */
const BUILD = 2;
const ENGINE_ENTRY = `
export * from './web/src/engine/index.ts';
export { loadNodeCore } from './server/src/platform/node-core.ts';
`;

/** Its vaults lack all that has been added since, and its errors are known by their `code`. */
export interface ReleasedEngine {
  createVault: typeof createVault;
  openVault: typeof openVault;
}

/**
 * It runs on today's platform, with its own core and coder. Load it before time becomes virtual.
 * The first call on a computer builds it.
 */
export async function loadRelease(): Promise<ReleasedEngine> {
  // Unlike `import`, this keeps Vitest from transforming it.
  const engine = createRequire(import.meta.url)(join(await releaseFolder(), 'dist/cli/engine.js'));
  const core = await engine.loadNodeCore();
  const coder = engine.createCoder(Promise.resolve(core));
  const adapt = (platform: Platform): Platform => ({
    ...platform,
    core,
    startWorker(onCrash) {
      const worker = platform.startWorker(onCrash);
      return { ...worker, coder: { ...coder, stretch: worker.coder.stretch } };
    },
    connect: (config) => withErrorsOf(engine, platform.connect(config)),
  });
  return {
    createVault: (platform, ...rest) => engine.createVault(adapt(platform), ...rest),
    openVault: (platform, ...rest) => engine.openVault(adapt(platform), ...rest),
  };
}

/** Puts its command line in a new folder, and gives the script to run. It serves no app. */
export async function installRelease(folder: string): Promise<string> {
  await cp(await releaseFolder(), folder, { recursive: true });
  await lendPackagesTo(folder);
  return join(folder, 'server/bin/strew.js');
}

async function releaseFolder(): Promise<string> {
  const folder = cacheFolder(`release-${COMMIT.slice(0, 7)}-${BUILD}`);
  if (existsSync(folder)) return folder;
  await mkdir(dirname(folder), { recursive: true });
  const draft = await mkdtemp(`${folder}-`);
  try {
    await buildIn(draft);
    await rename(draft, folder).catch((error) => {
      // Another test has built it meanwhile.
      if (!existsSync(folder)) throw error;
    });
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return folder;
}

async function buildIn(folder: string): Promise<void> {
  const paths = ['package.json', 'server/bin', 'server/src', 'web/src', 'wasm-core/pkg'];
  const input = execFileSync('git', ['archive', COMMIT, ...paths], {
    cwd: repositoryRoot(),
    maxBuffer: 2 ** 28,
  });
  execFileSync('tar', ['-xf', '-'], { cwd: folder, input });
  await lendPackagesTo(folder);
  await writeFile(join(folder, 'engine.ts'), ENGINE_ENTRY);
  const { build } = await import('vite');
  await build({
    root: folder,
    configFile: false,
    logLevel: 'error',
    ssr: { noExternal: true },
    build: {
      ssr: true,
      outDir: 'dist/cli',
      rolldownOptions: {
        input: ['engine.ts', 'server/src/cli/main.ts', 'server/src/platform/coding-worker.ts'].map(
          (path) => join(folder, path),
        ),
        // The app is not built, and only nodes and the disk cache need these packages.
        external: [
          /^#wasm\//,
          /\/commands\/up\.ts$/,
          /^(lmdb|pino|prom-client|@?fastify|typebox)(\/|$)/,
        ],
      },
    },
  });
  for (const path of ['node_modules', 'engine.ts', 'web', 'server/src'])
    await rm(join(folder, path), { recursive: true });
}

function lendPackagesTo(folder: string): Promise<void> {
  return symlink(join(repositoryRoot(), 'node_modules'), join(folder, 'node_modules'), 'junction');
}

/** By git, so that it also works from a bundle. */
function repositoryRoot(): string {
  const cwd = fileURLToPath(new URL('.', import.meta.url));
  return execFileSync('git', ['rev-parse', '--show-toplevel'], { cwd, encoding: 'utf8' }).trim();
}

/** The release tells faults apart by its own class of error. */
function withErrorsOf(engine, provider: Provider): Provider {
  const translate = (error: unknown): never => {
    if (!(error instanceof ProviderError)) throw error;
    throw new engine.ProviderError(error.fault, error.message);
  };
  const methods = ['put', 'get', 'list', 'delete', 'check', 'publicAddress']
    .filter((name) => provider[name])
    .map((name) => [name, (...args) => provider[name](...args).catch(translate)]);
  return {
    ...Object.fromEntries(methods),
    get clockOffsetMs() {
      return provider.clockOffsetMs;
    },
  };
}
