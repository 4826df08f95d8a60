import { type ReactNode, useState } from 'react';
import {
  comparableAddress,
  formatLayout,
  MAX_ZONE_FILE_BYTES,
  parseProvidersFile,
  parseZoneFile,
  type Vault,
  type ZoneFile,
} from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import { ZoneDialog, type ZoneDialogProps, ZoneWarning } from './zone-dialogs.tsx';

interface Offer {
  text: string;
  zone: ZoneFile;
}

export async function readZoneFile(file: File): Promise<Offer> {
  // Just enough of a huge file to have it refused.
  const text = await file.slice(0, MAX_ZONE_FILE_BYTES + 1).text();
  return { text, zone: parseZoneFile(text) };
}

export function ImportZoneDialog({
  offer,
  ...props
}: ZoneDialogProps & { offer: Offer }): ReactNode {
  const vault = useVault();
  const [map, setMap] = useState<Record<string, string>>({});
  const theirs = offer.zone.providers.map(({ address }) => address);
  const own = addressedProvidersOf(vault);
  const strangers = theirs.filter((address) => !own.some((it) => it.address === address));
  const unused = own.filter(({ address }) => !theirs.includes(address));
  return (
    <ZoneDialog
      {...props}
      title="Join this zone?"
      action="Join the zone"
      failure="The zone was not imported"
      isReady={strangers.every((address) => Object.hasOwn(map, address))}
      perform={() => vault.zones.import(offer.text, { map })}
    >
      <p>
        New files of the deduplicating schemes will use its layout,{' '}
        {formatLayout({ ...offer.zone, z: 0 })}, and share space with its members. Stored files stay
        as they are.
      </p>
      <ZoneWarning title="Join only if you trust every member" />
      {strangers.length > 0 && (
        <p>
          This vault has no provider at the addresses below. Add them on the Health page or, if it
          knows them by other addresses, say which they are.
        </p>
      )}
      {[...new Set(strangers)].map((address) => (
        <label key={address} className="field zone-stranger">
          <bdi>{address}</bdi>
          <select
            defaultValue=""
            onChange={({ target }) => setMap({ ...map, [address]: target.value })}
          >
            <option value="" disabled>
              Choose a provider
            </option>
            {unused.map((it) => (
              <option key={it.address} value={it.address}>
                {it.label}
              </option>
            ))}
          </select>
        </label>
      ))}
    </ZoneDialog>
  );
}

function addressedProvidersOf(vault: Vault): { address: string; label: string }[] {
  return parseProvidersFile(vault.recoveryKit()).providers.map((config, i) => ({
    address: comparableAddress(config),
    label: vault.providers[i]?.label ?? '',
  }));
}
