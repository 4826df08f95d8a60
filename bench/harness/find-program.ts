import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The program that the variable `setting` names, or else the first that is on PATH or at `places`. */
export function findProgram(
  env: NodeJS.ProcessEnv,
  setting: string,
  names: readonly string[],
  places: readonly string[] = [],
): string | undefined {
  const chosen = env[setting];
  if (chosen) {
    if (isExecutable(chosen)) return chosen;
    throw new Error(`${setting} is "${chosen}", which is not the path of a program.`);
  }
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return [...onPath, ...places].find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
