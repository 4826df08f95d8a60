import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { createVault, type ProviderConfig, StrewError } from '../../../web/engine/index.ts';
import { MemoryCache } from '../../platform/memory-cache.ts';
import { createNodePlatform } from '../../platform/node-platform.ts';
import { packageFile } from '../../platform/package-files.ts';
import { nonEmpty, wholeNumber } from '../arguments.ts';
import { untilAborted } from '../interruption.ts';
import { examples, running } from '../options.ts';
import { note, printResult } from '../output.ts';

interface UpOptions {
  data: string;
  port: number;
  count?: number;
  json?: boolean;
  signal: AbortSignal;
}

export function define(command: Command): void {
  command
    .summary('run the web app and local storage nodes')
    .description(
      'Runs the web app and storage nodes on this computer, with a keyless vault to try out. ' +
        'Prints the app’s URL, and writes DIR/providers.json for the other commands.',
    )
    .option('--data <DIR>', 'where the nodes keep their data', nonEmpty, './strew-data')
    .option('--port <P>', 'the app’s port; the nodes take the next ones', wholeNumber, 7400)
    .option('--count <N>', 'the number of nodes (default: as many as DIR has, or 6)', wholeNumber)
    .addHelpText('after', examples('up', 'up --data ~/strew-16 --port 8400 --count 16'))
    .action(running(up));
}

async function up(options: UpOptions): Promise<void> {
  const { data, port, count } = options;
  // Not at the top, so that the help loads no web server.
  const { startTryOut } = await import('../../host/try-out.ts');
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
