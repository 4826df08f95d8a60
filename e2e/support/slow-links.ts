import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, type Page } from '@playwright/test';
import { DrivePage } from './drive-page.ts';
import type { NodeEntry, TryOut } from './strew.ts';

const SLICE_BYTES = 64 * 1024;
const CONTENT_LENGTH = /\r\ncontent-length: (\d+)\r\n/i;
const HEAD_BYTES = 2048;

/** A loopback proxy in front of each node, whose speed a test can change at any time. */
export class SlowLinks {
  /** For each connection, in each direction. */
  bytesPerSecond = Infinity;
  /** The only node, counted from 1, that `bytesPerSecond` applies to. By default, all. */
  slowNode: number | undefined;
  bytesMoved = 0;
  /**
   * Whether a request or a reply with a body of this length is swallowed, and so never arrives.
   * While this is set no WebSocket opens, since one hides its lengths.
   */
  swallows: ((bodyBytes: number) => boolean) | undefined;
  /** The open connections that have swallowed something. */
  stalled = 0;
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();

  /** Writes a providers file that reaches the nodes through these links. */
  async open(nodes: NodeEntry[], providersFile: string): Promise<void> {
    const providers: NodeEntry[] = [];
    for (const [index, node] of nodes.entries()) {
      const server = createServer((client) =>
        this.#relay(client, Number(new URL(node.url).port), index + 1),
      );
      this.#servers.push(server);
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const { port } = server.address() as AddressInfo;
      providers.push({ ...node, url: `http://127.0.0.1:${port}` });
    }
    await writeFile(providersFile, JSON.stringify({ providers }));
  }

  /** The app, open on the try-out vault through these links. */
  async openDrive(page: Page, tryOut: TryOut, providersFile: string): Promise<DrivePage> {
    await this.open(tryOut.nodes, providersFile);
    const drive = new DrivePage(page);
    await drive.openKit(tryOut.origin, providersFile);
    await expect(drive.files).toBeVisible();
    return drive;
  }

  close(): void {
    for (const server of this.#servers) server.close();
    this.cut();
  }

  /** Breaks every connection. New ones can be made. */
  cut(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  #relay(client: Socket, port: number, number: number): void {
    const node = connect(port, '127.0.0.1');
    this.#sockets.add(client).add(node);
    const onStall = (): void => {
      if (client.destroyed) return;
      this.stalled += 1;
      client.once('close', () => {
        this.stalled -= 1;
      });
    };
    const pace = (source: AsyncIterable<Buffer>) => this.#pace(source, number, onStall);
    Promise.all([pipeline(client, pace, node), pipeline(node, pace, client)]).catch(() => {
      client.destroy();
      node.destroy();
    });
  }

  async *#pace(
    source: AsyncIterable<Buffer>,
    number: number,
    onStall: () => void,
  ): AsyncGenerator<Buffer> {
    let isSwallowing = false;
    for await (const data of source) {
      // A message starts a read, since neither side sends one before the last is answered.
      const head = data.toString('latin1', 0, HEAD_BYTES);
      if (this.swallows && head.startsWith('GET /v1/socket ')) throw new Error('No WebSockets.');
      const length = CONTENT_LENGTH.exec(head)?.[1];
      if (length && !isSwallowing && this.swallows?.(Number(length))) {
        isSwallowing = true;
        onStall();
      }
      if (isSwallowing) continue;
      for (let at = 0; at < data.length; at += SLICE_BYTES) {
        const slice = data.subarray(at, at + SLICE_BYTES);
        const delay = (1000 * slice.length) / this.bytesPerSecond;
        if (delay >= 1 && (this.slowNode ?? number) === number) await sleep(delay);
        this.bytesMoved += slice.length;
        yield slice;
      }
    }
  }
}
