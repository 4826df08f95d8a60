import { createRequire } from 'node:module';
import type { MessagePort, Worker } from 'node:worker_threads';
import type { Endpoint } from 'comlink';

// Required, not imported: comlink's types declare a default export that this file does not have.
export const portEndpoint: (port: MessagePort | Worker) => Endpoint = createRequire(
  import.meta.url,
)('comlink/dist/umd/node-adapter.js');
