import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { LaunchOptions } from '@playwright/test';

const PROGRAM_NAMES = ['firefox-esr', 'firefox'];

/** Keeps the browser from calling anyone but the pages under test. */
const NO_BACKGROUND_NETWORKING = {
  'app.normandy.enabled': false,
  'app.update.enabled': false,
  'browser.safebrowsing.downloads.enabled': false,
  'browser.safebrowsing.malware.enabled': false,
  'browser.safebrowsing.phishing.enabled': false,
  'datareporting.healthreport.uploadEnabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'extensions.update.enabled': false,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'toolkit.telemetry.enabled': false,
};

/** The program that STREW_FIREFOX names, or else the first Firefox on PATH. */
export function findFirefox(env: NodeJS.ProcessEnv = process.env): string | undefined {
  const chosen = env.STREW_FIREFOX;
  if (chosen) {
    if (isExecutable(chosen)) return chosen;
    throw new Error(`STREW_FIREFOX is "${chosen}", which is not the path of a program.`);
  }
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const candidates = PROGRAM_NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return candidates.find(isExecutable);
}

export function firefoxLaunchOptions(executablePath: string): LaunchOptions {
  return { executablePath, firefoxUserPrefs: NO_BACKGROUND_NETWORKING };
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
