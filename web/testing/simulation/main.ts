import { testCore } from '../core.ts';
import { type Plot, simulate } from './simulate.ts';

const [first = Number.NaN, last = first] = process.argv.slice(2, 4).map(Number);
const plot = process.argv[4] as Plot | undefined;
if (!Number.isSafeInteger(first) || !Number.isSafeInteger(last) || last < first) {
  console.error('Give the first seed, the last, and any one plot: npm run simulate -- 1 1000');
  process.exit(2);
}

const core = await testCore();
const totals: Record<string, number> = {};
let failed = 0;
for (let seed = first; seed <= last; seed++) {
  const { violation, counts } = await simulate(core, seed, plot);
  for (const [what, amount] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + amount;
  if (violation === undefined) continue;
  failed += 1;
  console.log(`Seed ${seed}: ${violation}`);
}
for (const what of Object.keys(totals).sort()) {
  console.log(`${String(totals[what]).padStart(10)}  ${what}`);
}
const { user, system } = process.cpuUsage();
const seeds = last - first + 1;
const each = Math.round((user + system) / 1000 / seeds);
console.log(`${failed} of ${seeds} seeds failed. Each took ${each} ms of processor time.`);
process.exitCode = failed > 0 ? 1 : 0;
