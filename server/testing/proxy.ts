import {
  type IncomingMessage,
  type RequestListener,
  type ServerResponse,
  request as send,
} from 'node:http';

export interface ProxyFaults {
  onRequest?(request: IncomingMessage): void;
  /** Whether it has answered in the server's place. */
  intercept?(request: IncomingMessage, response: ServerResponse): boolean;
  /** Whether to flip a bit of the request's body. */
  corrupts?(request: IncomingMessage): boolean;
  /** Whether to break the connection in place of a reply. */
  drops?(status: number): boolean;
}

/** Passes each request on to a loopback server. */
export function forwardTo(target: string, faults: ProxyFaults): RequestListener {
  return (request, response) => {
    const { method, headers, url: path } = request;
    faults.onRequest?.(request);
    if (faults.intercept?.(request, response)) return;
    if (faults.corrupts?.(request)) {
      request.once('data', (part: Buffer) => part.writeUInt8(part.readUInt8(0) ^ 1));
    }
    const onward = send(target, { path, method, headers }, (reply) => {
      const status = reply.statusCode as number;
      if (faults.drops?.(status)) response.destroy();
      else reply.pipe(response.writeHead(status, reply.headers));
    });
    request.pipe(onward.on('error', () => response.destroy()));
  };
}
