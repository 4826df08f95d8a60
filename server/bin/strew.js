#!/usr/bin/env node
// A hung disk holds threads for ever, so the command needs more than Node's four. The package.json
// here makes this file CommonJS: loading an ES module would start the pool, and so fix its size.
// Windows reads the size only from the environment that the process started with.
if (process.platform !== 'win32') process.env.UV_THREADPOOL_SIZE ??= '32';

// The command sets its own exit code, so this one stays only if it never gets that far.
process.exitCode = 1;

import('../../dist/cli/main.js').catch((error) => {
  if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
  console.error('strew: Strew is not built yet. Run "npm run setup" in its folder.');
});
