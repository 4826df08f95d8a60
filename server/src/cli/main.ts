import { Command } from 'commander';
import { messageOf } from '../../../web/src/engine/errors.ts';
import { nonEmpty, wholeNumber } from './arguments.ts';
import { up } from './commands/up.ts';
import { watchForInterruption } from './interruption.ts';
import { note } from './output.ts';

const signal = watchForInterruption();
const program = new Command('strew');
program
  .command('up')
  .option('--data <DIR>', 'where the nodes keep their data', nonEmpty, './strew-data')
  .option('--port <P>', 'the app’s port', wholeNumber, 7400)
  .option('--count <N>', 'the number of nodes', wholeNumber)
  .action((options) => up(options, signal));
try {
  await program.parseAsync();
} catch (error) {
  note(`strew: ${messageOf(error)}`);
  process.exitCode = 1;
}
process.exit();
