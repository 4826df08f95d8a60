import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** Runs a program in the project's folder, and throws if it fails. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: ROOT, stdio: 'inherit', ...options });
  if (status === 0) return;
  throw new Error(`${[program, ...args].join(' ')} failed${error ? `: ${error.message}` : '.'}`);
}

/** Runs an installed package's command by its path, which needs neither PATH nor a shell. */
export function runTool(packageName, command, args, options) {
  const folder = join(ROOT, 'node_modules', packageName);
  const { bin } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  run(process.execPath, [join(folder, bin[command] ?? bin), ...args], options);
}

/** For a script's top level: a failure is one line, not a stack. */
export async function exitOnFailure(task) {
  try {
    await task();
  } catch (error) {
    console.error(error.message);
    process.exit(1);
  }
}
