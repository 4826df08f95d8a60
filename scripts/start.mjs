// npm start [-- OPTIONS OF "strew up"]

import { exitOnFailure } from './run.mjs';
import { setUp } from './setup.mjs';

await exitOnFailure(setUp);

// In this process, so that there is no child for a signal to miss.
process.argv.splice(2, 0, 'up');
await import('../server/bin/strew.js');
