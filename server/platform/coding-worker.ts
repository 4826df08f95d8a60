import { parentPort } from 'node:worker_threads';
import { expose } from 'comlink';
import { createCoder } from '../../web/engine/transfer/index.ts';
import { loadNodeCore } from './node-core.ts';
import { portEndpoint } from './port-endpoint.ts';

if (!parentPort) throw new Error('This module only runs as a worker thread.');
expose(createCoder(loadNodeCore()), portEndpoint(parentPort));
