import { fileURLToPath } from 'node:url';
import { Argument, Command } from 'commander';
import { messageOf } from '../web/src/engine/errors.ts';
import { launchChromium } from './harness/chromium.ts';
import { describeEnvironment, writeReport } from './harness/report.ts';
import type { Suite } from './harness/suite.ts';
import { formatTables } from './harness/table.ts';
import { kernelSuite } from './kernel/suite.ts';
import { nodeSuite } from './node/suite.ts';
import { schemesSuite } from './schemes/suite.ts';
import { transferSuite } from './transfer/suite.ts';

const SUITES = {
  kernel: kernelSuite,
  node: nodeSuite,
  schemes: schemesSuite,
  transfer: transferSuite,
} satisfies Record<string, Suite>;

interface Options {
  quick?: boolean;
  json?: string;
}

async function runSuite(name: keyof typeof SUITES, { quick = false, json }: Options) {
  const suite: Suite = SUITES[name];
  const path = json ?? fileURLToPath(new URL(`results/${name}.json`, import.meta.url));
  const browser = await launchChromium();
  try {
    const environment = describeEnvironment(browser, quick);
    const measurements = await suite.run({ quick, browser });
    console.log(formatTables(measurements, suite.targets));
    await writeReport({ environment, ...measurements }, path);
    console.log(`\nWrote ${path}`);
  } finally {
    await browser.close();
  }
}

const summaries = Object.entries(SUITES).map(
  ([name, { summary }]) => `  ${name.padEnd(10)}${summary}`,
);

try {
  await new Command('npm run bench --')
    .addArgument(new Argument('<suite>', 'what to measure').choices(Object.keys(SUITES)))
    .option('--quick', 'fewer and shorter runs, for rough figures')
    .option('--json <file>', 'where the report goes (default: bench/results/SUITE.json)')
    .addHelpText('after', `\nSuites:\n${summaries.join('\n')}`)
    .showHelpAfterError()
    .action(runSuite)
    .parseAsync();
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
