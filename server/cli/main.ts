import { CommanderError } from 'commander';
import { messageOf, StrewError } from '../../web/engine/index.ts';
import { setUpNetwork } from '../platform/network.ts';
import { exit } from './exit.ts';
import { PartlyDone, Reported } from './failures.ts';
import { Interrupted, watchForInterruption } from './interruption.ts';
import { note, printResult, writeOutput } from './output.ts';
import { createProgram, runProgram } from './program.ts';

const FAILED = 1;
const MISUSED = 2;

interface Failure {
  code: string;
  message: string;
  exitCode: number;
}

setUpNetwork();
const signal = watchForInterruption();
const program = createProgram(signal);

// A write that fails says so to its caller. Without a listener it would also crash the process.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
process.on('uncaughtException', (error) => void report(error).then((code) => exit(code, signal)));

await exit(await runProgram(program, process.argv.slice(2)).then(() => 0, report), signal);

/** Returns the exit code. */
async function report(error: unknown): Promise<number> {
  if (error instanceof CommanderError && error.exitCode === 0) {
    // The help or the version, which may still be on its way down a pipe.
    return writeOutput('').then(() => 0, report);
  }
  if (error instanceof Reported) return FAILED;
  // However the engine words an abort, the cause is the signal.
  const { code, message, exitCode } = describe(signal.aborted ? signal.reason : error);
  note(`strew: ${message}`);
  if (program.opts().json && !(error instanceof PartlyDone)) {
    await printResult({ json: true }, { error: { code, message } }, []).catch(() => {});
  }
  return exitCode;
}

function describe(error: unknown): Failure {
  const message = messageOf(error);
  if (error instanceof CommanderError) {
    return { code: 'usage', message: describeMisuse(error), exitCode: MISUSED };
  }
  if (error instanceof Interrupted) return { code: 'cancelled', message, exitCode: error.exitCode };
  return { code: error instanceof StrewError ? error.code : 'failed', message, exitCode: FAILED };
}

function describeMisuse({ code, message }: CommanderError): string {
  if (code === 'commander.help') return 'Name one of these commands.';
  // Commander hands a mistyped subcommand to the default one, as an argument.
  const implied = /too many arguments for '(\w+)'\. Expected 0/.exec(message)?.[1];
  const cause = implied && !program.args.includes(implied) ? 'unknown command' : message;
  const text = cause.replace(/^error: /, '').replace(/\n\((Did you mean .*)\)$/, '. $1');
  const sentence = text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? '' : '.');
  const command = program.commands.find((it) => it.name() === program.args[0]);
  return `${sentence} See "strew ${command ? `${command.name()} ` : ''}--help".`;
}
