import { type Remote, wrap } from 'comlink';
import type { SchemesBench } from './worker.ts';

declare global {
  var schemesBench: Remote<SchemesBench>;
}

globalThis.schemesBench = wrap(
  new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' }),
);
