// Every check, after any set-up that it needs. With CI set, a missing tool is a failure.
//
//   npm test                    everything
//   npm test -- prepare         only install and build
//   npm test -- vitest types    only these steps of test-steps.mjs
//   npm run soak                the tests with all their seeds and cases, and the longest ones too

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { exitOnFailure } from './run.mjs';

const STEPS = fileURLToPath(new URL('test-steps.mjs', import.meta.url));

// The steps of a stage run side by side. Many tests wait on timers, disks and browsers, and the
// others use the processor meanwhile.
const PREPARATION = [['wasm', 'packages', 'servers'], ['build']];
const CHECKS = [
  ['lints', 'types'],
  ['rust', 'vitest', 'playwright'],
];

const skipped = [];

/** Whether it passed. Each line of its output starts with its name. */
async function runStep(name) {
  const startedAt = performance.now();
  const child = spawn(process.execPath, [STEPS, name], { stdio: ['ignore', 'pipe', 'pipe'] });
  for (const stream of [child.stdout, child.stderr]) {
    createInterface(stream).on('line', (line) => {
      console.log(`[${name}] ${line}`);
      if (line.startsWith('Skipped ')) skipped.push(line);
    });
  }
  const [code] = await once(child, 'close');
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  console.log(`== ${name} ${code === 0 ? 'passed' : 'FAILED'} in ${seconds} s`);
  return code === 0;
}

function chooseStages(names) {
  const all = [...PREPARATION, ...CHECKS];
  if (names.length === 0) return all;
  const chosen = names.flatMap((name) => {
    if (name === 'prepare') return PREPARATION.flat();
    if (name === 'soak') return [...PREPARATION.flat(), 'vitest', 'playwright'];
    if (name === 'check') return CHECKS.flat();
    if (all.flat().includes(name)) return name;
    throw new Error(`There is no step "${name}". Choose prepare, check, ${all.flat().join(', ')}.`);
  });
  return all.map((stage) => stage.filter((name) => chosen.includes(name)));
}

await exitOnFailure(async () => {
  if (process.argv.includes('soak')) process.env.STREW_SOAK = '1';
  for (const stage of chooseStages(process.argv.slice(2))) {
    const passed = await Promise.all(stage.map(runStep));
    const failed = stage.filter((_, i) => !passed[i]);
    if (failed.length > 0) throw new Error(`\nFailed: ${failed.join(', ')}.`);
  }
  console.log(['', 'Everything that ran has passed.', ...skipped].join('\n'));
});
