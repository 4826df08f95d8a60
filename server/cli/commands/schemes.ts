import type { Command } from 'commander';
import { chooseCoding, SECRET_SCHEMES } from '../../../web/engine/index.ts';
import { explainCoding, explainedJson, formatCoding } from '../coding-text.ts';
import { examples, running } from '../options.ts';
import { printResult } from '../output.ts';

const USUAL_PROVIDERS = 6;

export function define(command: Command): void {
  command
    .summary('list the schemes')
    .description('Lists the schemes: what each stores, survives and reveals. It needs no vault.')
    .addHelpText('after', examples('schemes', 'schemes --json'))
    .action(running(schemes));
}

function schemes(options: { json?: boolean }): Promise<void> {
  const listed = SECRET_SCHEMES.map(({ id, title, summary }) => {
    const coding = chooseCoding(id, {}, { providers: USUAL_PROVIDERS });
    return { id, title, summary, coding };
  });
  const lines = listed.flatMap(({ title, summary, coding }) => [
    '',
    `${formatCoding(coding)}: ${title}`,
    `  ${summary}`,
    ...explainCoding(coding),
  ]);
  const schemes = listed.map(({ coding, ...names }) => ({ ...names, ...explainedJson(coding) }));
  return printResult(options, { schemes }, [
    `Each scheme, with its default layout on ${USUAL_PROVIDERS} providers:`,
    ...lines,
  ]);
}
