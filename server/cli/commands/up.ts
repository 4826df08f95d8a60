import { dirname, join } from 'node:path';
import { createVault, type ProviderConfig, StrewError } from '../../../web/engine/index.ts';
import { startTryOut } from '../../host/try-out.ts';
import { MemoryCache } from '../../platform/memory-cache.ts';
import { createNodePlatform } from '../../platform/node-platform.ts';
import { packageFile } from '../../platform/package-files.ts';
import { untilAborted } from '../interruption.ts';
import { note, printResult } from '../output.ts';

export interface UpOptions {
  data: string;
  port: number;
  count?: number;
  json?: boolean;
  signal: AbortSignal;
}

export async function up(options: UpOptions): Promise<void> {
  const { data, port, count } = options;
  const { url, close } = await startTryOut({
    data,
    port,
    count,
    appFolder: dirname(packageFile('#app')),
    prepareVault,
  });
  try {
    const providers = join(data, 'providers.json');
    note('Strew is running. Open this address in your browser:');
    await printResult(options, { url, providersFile: providers }, [url]);
    note(`Its storage nodes all live on this computer, in ${data}.`);
    note(`The command line reaches them with --providers ${providers}`);
    note('Press Ctrl-C to stop.');
    await untilAborted(options.signal);
  } finally {
    await close();
  }
}

/** It takes no signal: cut short, it could leave some nodes with a root and others without. */
async function prepareVault(providers: ProviderConfig[]): Promise<void> {
  const platform = await createNodePlatform(async () => new MemoryCache());
  try {
    const vault = await createVault(platform, { providers }, { provisional: true });
    await vault.close();
  } catch (error) {
    if (!(error instanceof StrewError && error.code === 'exists')) throw error;
  }
}
