#!/usr/bin/env node
// CommonJS, because loading an ES module starts the thread pool, whose size is then fixed.
const { existsSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');

// A hung disk holds threads for ever. Windows reads the size only from the starting environment.
if (process.platform !== 'win32') process.env.UV_THREADPOOL_SIZE ??= '32';

const main = join(__dirname, '../../dist/cli/main.js');

// The command sets its own exit code, so this one stays only if it never gets that far.
process.exitCode = 1;
if (existsSync(main)) import(pathToFileURL(main).href);
else console.error('strew: Strew is not built yet. Run "npm run setup" in its folder.');
