import { FileUp } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { describeChunking, formatLayout, type ZoneInfo } from '../../engine/index.ts';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { FileButton } from '../parts/file-button.tsx';
import { useAction } from '../state/use-action.ts';
import type { Current } from '../state/use-current.ts';
import { capitalised, withoutAddresses } from '../words.ts';
import { ExportZoneDialog, NewZoneDialog } from './zone-dialogs.tsx';
import { ImportZoneDialog, readZoneFile } from './zone-import.tsx';

const ORIGINS: Record<ZoneInfo['origin'], string> = {
  default: 'this vault’s own',
  created: 'started in this vault',
  imported: 'imported',
};

export function ZoneCard({ zone }: { zone: Current<ZoneInfo> }): ReactNode {
  const [dialog, setDialog] = useState<ReactNode>();
  const reading = useAction();
  const onClose = (): void => setDialog(undefined);
  const offer = async (file: File): Promise<void> =>
    setDialog(<ImportZoneDialog offer={await readZoneFile(file)} onClose={onClose} />);
  const error = reading.error ?? zone.error;
  const { value } = zone;
  return (
    <section className="card storage-card" aria-label="Zone">
      <div className="storage-heading">
        <div>
          <h2>Zone</h2>
          <p>
            Vaults in one zone store what they have in common only once, on the storage nodes that
            they share. Each keeps its own files.
          </p>
        </div>
      </div>
      {value && <ZoneFacts zone={value} />}
      <FailureNotice title="The zone could not be read" error={error} />
      <div className="actions">
        <button
          type="button"
          className="button small"
          onClick={() => setDialog(<ExportZoneDialog onClose={onClose} />)}
        >
          Export the zone
        </button>
        <FileButton
          icon={FileUp}
          label="Import a zone"
          isSmall
          onFiles={([file]) => file && void reading.run(() => offer(file))}
        />
        <button
          type="button"
          className="button small"
          onClick={() => setDialog(<NewZoneDialog onClose={onClose} />)}
        >
          Start a new zone
        </button>
      </div>
      {dialog}
    </section>
  );
}

function ZoneFacts({ zone }: { zone: ZoneInfo }): ReactNode {
  const names = zone.providers.map(({ label }) => withoutAddresses(label ?? 'one that is gone'));
  return (
    <dl className="zone-facts">
      <dt>Id</dt>
      <dd>
        <code>{zone.id}</code> {ORIGINS[zone.origin]}
      </dd>
      <dt>Layout</dt>
      <dd>{formatLayout({ ...zone, z: 0 })}</dd>
      <dt>Chunks</dt>
      <dd>{capitalised(describeChunking(zone.chunking))}</dd>
      <dt>Providers</dt>
      <dd>{names.join(', ')}</dd>
    </dl>
  );
}
