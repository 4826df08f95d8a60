import { type Browser, chromium, type LaunchOptions } from '@playwright/test';
import { findProgram } from './find-program.ts';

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

const DISABLED_FEATURES = [
  // Each new window would load these as pages, for over a second of processor time.
  ...['WebUIOmniboxPopup', 'WebUIOmniboxAimPopup'],
  // Chromium takes only the last such list, so it repeats those that Playwright turns off.
  ...['AimEnabled', 'AutoDeElevate', 'AvoidCorsURLLoaderRestartOnRedirect', 'HttpsUpgrades'],
  ...['AvoidUnnecessaryBeforeUnloadCheckSync', 'BlockOriginHeaderModificationOnRedirect'],
  ...['DestroyProfileOnBrowserClose', 'DialMediaRouteProvider', 'GlobalMediaControls'],
  ...['LensOverlay', 'MediaRouter', 'NetworkTimeServiceQuerying', 'OptimizationHints'],
  ...['PaintHolding', 'ThirdPartyStoragePartitioning', 'Translate'],
];

/** From STREW_CHROMIUM, from PATH, where installers put it, or Playwright's own download. */
export function findChromium(env: NodeJS.ProcessEnv = process.env): string | undefined {
  return findProgram(env, 'STREW_CHROMIUM', PROGRAM_NAMES, [
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
    chromium.executablePath(),
  ]);
}

/** Throws when there is no Chromium. */
export function chromiumLaunchOptions(extraArguments: string[] = []): LaunchOptions {
  const executablePath = findChromium();
  if (!executablePath) {
    throw new Error('There is no Chromium on PATH. Install it, or set STREW_CHROMIUM to its path.');
  }
  const features = `--disable-features=${DISABLED_FEATURES.join()}`;
  return { executablePath, args: [...NO_BACKGROUND_NETWORKING, features, ...extraArguments] };
}

export function launchChromium(extraArguments: string[] = []): Promise<Browser> {
  return chromium.launch(chromiumLaunchOptions(extraArguments));
}
