import { StrewError } from './errors.ts';

type Maintenance = typeof import('./maintenance.ts');

let loaded: Maintenance | undefined;

/** Once they are loaded it waits for nothing, which tests in virtual time rely on. */
export async function loadMaintenance(): Promise<Maintenance> {
  loaded ??= await import('./maintenance.ts').catch((cause) => {
    throw new StrewError('failed', 'A part of Strew could not be loaded. Reload the page.', {
      cause,
    });
  });
  return loaded;
}

export const editLockedProvider: Maintenance['editLockedProvider'] = async (...request) =>
  (await loadMaintenance()).editLockedProvider(...request);
