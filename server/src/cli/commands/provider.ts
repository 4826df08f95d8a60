import { join } from 'node:path';
import { startNode } from '../../storage/start-node.ts';
import { untilAborted } from '../interruption.ts';
import { note, printResult } from '../output.ts';

export interface ProviderOptions {
  data: string;
  port: number;
  host: string;
  token?: string;
  json?: boolean;
  signal: AbortSignal;
}

export async function provider(options: ProviderOptions): Promise<void> {
  const { data, port, host } = options;
  const token = options.token ?? (process.env.STREW_TOKEN || undefined);
  const { url, close } = await startNode({ data, port, host, token });
  try {
    // The token itself is never printed: a server's output ends up in logs.
    const tokenFile = token === undefined ? join(data, 'token') : undefined;
    note(`A storage node is keeping its data in ${data}, and listening at:`);
    await printResult(options, { url, tokenFile }, [url]);
    note(
      `Its entry for a providers file, where TOKEN is ${tokenFile ? `the text in ${tokenFile}` : 'the one you gave'}:`,
    );
    note(`  { "type": "node", "url": "${url}", "token": "TOKEN" }`);
    note('Press Ctrl-C to stop.');
    await untilAborted(options.signal);
  } finally {
    await close();
  }
}
