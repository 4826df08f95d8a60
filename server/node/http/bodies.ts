import { on } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { MAX_OBJECT_BYTES } from '../../../web/engine/format/index.ts';
import { discard } from '../../../web/engine/util/index.ts';
import type { RangeReader } from '../objects/object-store.ts';
import { fileBuffers } from '../util/spare-buffers.ts';

// Moves object bytes between sockets and the store.

const MAX_QUEUED_CHUNKS = 16;
const MAX_DISCARDED_BYTES = 2 * MAX_OBJECT_BYTES.packs;

/**
 * The chunks as the socket delivered them. The stream's own iterator would join them, which is a
 * copy, and would destroy the socket on an early exit, before a refusal could be sent.
 *
 * Each is freed when the next is asked for. Left to V8, every 40 MB cost a full collection.
 */
export async function* receiveBody(request: IncomingMessage): AsyncGenerator<Uint8Array> {
  if (request.destroyed) throw new Error('The client has gone.');
  const options = { close: ['end', 'close'], highWaterMark: MAX_QUEUED_CHUNKS };
  for await (const [chunk] of on(request, 'data', options)) {
    yield chunk;
    const ownsBuffer = chunk.length === chunk.buffer.byteLength;
    if (ownsBuffer) discard(chunk);
  }
}

export async function sendRange(reply: FastifyReply, reader: RangeReader): Promise<void> {
  const buffer = fileBuffers.take();
  let left = reader.length;
  const readPart = async () => {
    const part = buffer.subarray(0, Math.min(left, buffer.length));
    await reader.fill(part);
    left -= part.length;
    return part;
  };
  // Read before the headers go, so that a failing disk can still get a proper reply.
  const firstPart = await readPart();
  const response = takeOver(reply.type('application/octet-stream'), reader.length);
  try {
    await write(response, firstPart);
    while (left > 0) await write(response, await readPart());
  } catch (error) {
    // The buffer is not reused: the socket may still hold it.
    response.destroy();
    throw error;
  }
  response.end();
  fileBuffers.give(buffer);
}

/**
 * Replies at once to a request that may still be arriving, and throws the rest of it away.
 * Closing a socket with unread bytes resets it, and browsers read no reply until they have sent
 * everything, so either way the client would see a broken connection instead of the reason.
 */
export function sendEarlyJson(reply: FastifyReply, body: object): void {
  const request = reply.request.raw;
  const json = Buffer.from(JSON.stringify(body));
  const response = takeOver(reply.type('application/json; charset=utf-8'), json.length);
  response.write(json);
  let discarded = 0;
  request.on('data', (chunk: Buffer) => {
    discarded += chunk.length;
    if (discarded > MAX_DISCARDED_BYTES) request.destroy();
  });
  finished(request.resume(), () => response.end());
}

/** Without a length, the body is sent in chunks. */
export function takeOver(reply: FastifyReply, contentLength?: number): ServerResponse {
  if (contentLength !== undefined) reply.header('content-length', contentLength);
  reply.hijack();
  for (const [name, value] of Object.entries(reply.getHeaders())) {
    if (value !== undefined) reply.raw.setHeader(name, value);
  }
  return reply.raw;
}

/** Resolves when the kernel has the bytes, so that their buffer is free again. */
function write(response: ServerResponse, bytes: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    // Node never calls back for a write to a socket that has been destroyed. The socket is watched
    // and not the response, which hears nothing while it waits behind a pipelined one.
    const { socket } = response.req;
    const onClose = () => reject(new Error('The client has gone.'));
    if (socket.destroyed) return onClose();
    socket.once('close', onClose);
    response.write(bytes, (error) => {
      socket.off('close', onClose);
      if (error) reject(error);
      else resolve();
    });
  });
}
