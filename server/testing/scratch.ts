import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startTestNodes, type TestNode } from './nodes.ts';
import { forwardTo, type ProxyFaults } from './proxy.ts';

// Things that last until the end of the test that asks for them.

export async function scratchFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'strew-test-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function scratchNode(): Promise<TestNode> {
  const { nodes, close } = await startTestNodes(1);
  onTestFinished(close);
  return nodes[0] as TestNode;
}

/** A loopback web server that behaves as the test says. */
export async function scratchServer(
  handler: RequestListener = (_request, response) => response.end(),
  port = 0,
): Promise<{ url: string; port: number; close(): Promise<void> }> {
  const server = createServer(handler).listen(port, '127.0.0.1');
  await once(server, 'listening');
  const close = () =>
    new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections());
  onTestFinished(close);
  const bound = (server.address() as AddressInfo).port;
  return { url: `http://127.0.0.1:${bound}`, port: bound, close };
}

/** A second address for a loopback server. It notes the URL of each request. */
export async function scratchProxy(
  target: string,
  faults: ProxyFaults = {},
): Promise<{ url: string; requests: string[] }> {
  const requests: string[] = [];
  const forward = forwardTo(target, faults);
  const { url } = await scratchServer((request, response) => {
    requests.push(request.url ?? '');
    forward(request, response);
  });
  return { url, requests };
}
