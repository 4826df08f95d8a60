import { fileURLToPath } from 'node:url';
import { Argument, Command } from 'commander';
import { messageOf } from '../web/engine/errors.ts';
import { manyFilesSuite } from './backup/many-files.ts';
import { backupSuite } from './backup/suite.ts';
import { millionSuite } from './catalog/million.ts';
import { catalogSuite } from './catalog/suite.ts';
import { dedupSuite } from './dedup/suite.ts';
import { folderSuite } from './folder/suite.ts';
import { launchChromium } from './harness/chromium.ts';
import { describeEnvironment, type Report, writeOutput } from './harness/report.ts';
import type { Suite } from './harness/suite.ts';
import { formatTables } from './harness/table.ts';
import { kernelSuite } from './kernel/suite.ts';
import { nodeSuite } from './node/suite.ts';
import { pageSuite } from './page/suite.ts';
import { schemesSuite } from './schemes/suite.ts';
import { transferSuite } from './transfer/suite.ts';
import { wanSuite } from './wan/suite.ts';

const SUITES = {
  backup: backupSuite,
  catalog: catalogSuite,
  folder: folderSuite,
  dedup: dedupSuite,
  kernel: kernelSuite,
  many: manyFilesSuite,
  million: millionSuite,
  node: nodeSuite,
  page: pageSuite,
  schemes: schemesSuite,
  transfer: transferSuite,
  wan: wanSuite,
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
    const attach = (ending: string, text: string): Promise<void> =>
      writeOutput(path.replace(/(\.json)?$/, ending), text);
    const measurements = await suite.run({ quick, browser, attach });
    console.log(formatTables(measurements, suite.targets));
    const report: Report = { environment, ...measurements };
    await writeOutput(path, `${JSON.stringify(report, null, 2)}\n`);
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
