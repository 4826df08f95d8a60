// npm run bench -- SUITE [--quick] [--json FILE]

import { join } from 'node:path';
import { exitOnFailure, ROOT, runTool } from './run.mjs';
import { setUp } from './setup.mjs';

await exitOnFailure(setUp);

try {
  // npm runs scripts in the package's folder, but a relative --json means the user's.
  const cwd = process.env.INIT_CWD ?? ROOT;
  runTool('tsx', 'tsx', [join(ROOT, 'bench/main.ts'), ...process.argv.slice(2)], { cwd });
} catch {
  // The benchmark has printed the cause.
  process.exitCode = 1;
}
