import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { chromiumLaunchOptions } from '../harness/chromium.ts';
import type { Workbench } from '../harness/workbench.ts';

/** The upload ceiling's milliseconds in a Chromium that no debugger is attached to. */
export async function timeUnattendedCeiling(
  script: string,
  { scratch, tryOut }: Workbench,
): Promise<number> {
  const run = `strewCeiling.upload(${JSON.stringify(tryOut.nodes)})`;
  const report = `.catch(String).then((body) => fetch('/', { method: 'POST', body }))`;
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') server.emit('outcome', await text(request));
    response.setHeader('content-type', 'text/html; charset=utf-8');
    response.end(`<script>${script};${run}${report}</script>`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { executablePath, args = [] } = chromiumLaunchOptions([
    '--headless',
    `--user-data-dir=${await mkdtemp(join(scratch, 'profile-'))}`,
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
  ]);
  const chromium = spawn(executablePath as string, args, { stdio: 'ignore' });
  const exited = once(chromium, 'exit');
  try {
    const [outcome] = await Promise.race([
      once(server, 'outcome'),
      exited.then(() => ['it exited']),
    ]);
    if (Number(outcome) > 0) return Number(outcome);
    throw new Error(`The Chromium without a debugger failed: ${outcome}`);
  } finally {
    chromium.kill();
    await exited;
    server.close().closeAllConnections();
  }
}
