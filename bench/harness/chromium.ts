import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type LaunchOptions } from '@playwright/test';

const PROGRAM_NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** Keeps the browser from calling anyone but the pages under test. */
const NO_BACKGROUND_NETWORKING = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-domain-reliability',
  '--disable-sync',
  '--no-first-run',
  '--no-pings',
];

/** The program that STREW_CHROMIUM names, or else the first Chromium on PATH. */
export function findChromium(env: NodeJS.ProcessEnv = process.env): string | undefined {
  const chosen = env.STREW_CHROMIUM;
  if (chosen) {
    if (isExecutable(chosen)) return chosen;
    throw new Error(`STREW_CHROMIUM is "${chosen}", which is not the path of a program.`);
  }
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const candidates = PROGRAM_NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return candidates.find(isExecutable);
}

/** Throws when there is no Chromium. */
export function chromiumLaunchOptions(extraArguments: string[] = []): LaunchOptions {
  const executablePath = findChromium();
  if (!executablePath) {
    throw new Error('There is no Chromium on PATH. Install it, or set STREW_CHROMIUM to its path.');
  }
  return { executablePath, args: [...NO_BACKGROUND_NETWORKING, ...extraArguments] };
}

export function launchChromium(extraArguments: string[] = []): Promise<Browser> {
  return chromium.launch(chromiumLaunchOptions(extraArguments));
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
