import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseProvidersFile, type Vault } from '../../web/engine/index.ts';
import { HOST_PATHS, type HostedKit } from '../../web/host-protocol.ts';

const TIMEOUT_MS = 10_000;

export interface RunningHost {
  /** The one for other devices comes last. */
  addresses: string[];
  token: string;
}

/** The "strew serve" whose data is in `data`, if it answers and serves this vault. */
export async function findHost(
  data: string,
  vault: Pick<Vault, 'id' | 'providerConfigs'>,
): Promise<RunningHost | undefined> {
  const text = await readFile(join(data, 'links'), 'utf8').catch(() => '');
  const links = text
    .split('\n')
    .filter((it) => URL.canParse(it))
    .map((it) => new URL(it));
  const token = new URLSearchParams(links[0]?.hash.slice(1)).get('host');
  if (!token) return undefined;
  const request = {
    headers: { authorization: `Bearer ${token}` },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  const response = await fetch(new URL(HOST_PATHS.kit, links[0]), request).catch(() => undefined);
  const { kit }: Partial<HostedKit> = response?.ok ? await response.json().catch(() => ({})) : {};
  if (kit === undefined) return undefined;
  // The token gives out the host's kit, so it must not go to the users of another vault.
  const file = parseProvidersFile(kit);
  const isSame = file.vault
    ? file.vault === vault.id
    : isDeepStrictEqual(file.providers, vault.providerConfigs);
  return isSame ? { addresses: links.map((it) => it.origin + it.pathname), token } : undefined;
}
