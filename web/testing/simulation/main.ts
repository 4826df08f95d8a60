import { fork } from 'node:child_process';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { range, sum } from '../../engine/util/lists.ts';
import { PLOTS } from './plots.ts';

const PROGRESS_SEEDS = 500;
/** Nearly all that a seed allocates is garbage by its end, so large generations save time. */
const V8_FLAGS = [
  '--max-semi-space-size=32',
  '--min-semi-space-size=32',
  '--single-threaded-gc',
  '--initial-old-space-size=1000',
  '--no-flush-bytecode',
];

const { values, positionals } = parseArgs({
  options: { processes: { type: 'string', default: '1' } },
  allowPositionals: true,
});
const [first = Number.NaN, last = first] = positionals.slice(0, 2).map(Number);
const plot = positionals[2];
const processes = Number(values.processes);
if (
  ![first, last, processes].every(Number.isSafeInteger) ||
  last < first ||
  processes < 1 ||
  (plot !== undefined && !PLOTS.some((it) => it === plot))
) {
  console.error('Give the first seed, the last, and any one plot: npm run simulate -- 1 1000');
  console.error(`The plots are ${[...new Set(PLOTS)].join(', ')}. --processes 4 uses four cores.`);
  process.exit(2);
}

const totals: Record<string, number> = {};
const failed: number[] = [];
/** Seeds that have ended while an earlier one is still running. */
const ahead = new Set<number>();
let [next, doneUpTo, ended] = [first, first - 1, 0];
const processorMs = range(0, Math.min(processes, last - first + 1)).map(() => 0);

function printProgress(): void {
  if (doneUpTo < first) return void console.log('No seed is done.');
  const each = Math.round(sum(processorMs) / ended);
  const failures = failed.length > 0 ? failed.join(', ') : 'none';
  console.log(
    `Seeds ${first} to ${doneUpTo} are done, at ${each} ms of processor time each. Failed: ${failures}.`,
  );
}

function take({ seed, violation, counts }): void {
  ended += 1;
  for (const [what, amount] of Object.entries<number>(counts))
    totals[what] = (totals[what] ?? 0) + amount;
  if (violation !== undefined) {
    failed.push(seed);
    console.log(`Seed ${seed}: ${violation}`);
  }
  for (ahead.add(seed); ahead.delete(doneUpTo + 1); ) {
    doneUpTo += 1;
    if (doneUpTo % PROGRESS_SEEDS === 0 && doneUpTo < last) printProgress();
  }
}

/** An error that nothing catches ends a process. That fails its seed, and another process goes on. */
async function work(index: number): Promise<void> {
  const child = fork(new URL('worker.js', import.meta.url), { execArgv: V8_FLAGS });
  const [exited, spentMs] = [once(child, 'close'), processorMs[index]];
  let seed: number | undefined;
  child.on('message', (report: { outcome; processorMs: number }) => {
    processorMs[index] = spentMs + report.processorMs;
    if (report.outcome) take(report.outcome);
    seed = next <= last ? next++ : undefined;
    child.send({ seed, plot });
  });
  const [code, signal] = await exited;
  if (seed === undefined || signal === 'SIGINT' || signal === 'SIGTERM') return;
  take({ seed, violation: `Its process ended with ${signal ?? `code ${code}`}.`, counts: {} });
  await work(index);
}

function finish(): never {
  for (const what of Object.keys(totals).sort())
    console.log(`${String(totals[what]).padStart(10)}  ${what}`);
  printProgress();
  process.exit(failed.length > 0 || doneUpTo < last ? 1 : 0);
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, finish);
await Promise.all(processorMs.map((_, index) => work(index)));
finish();
