import { type ReactNode, useState } from 'react';
import { saveFromMemory } from '../../platform/saving/save.ts';
import { useVault } from '../drive/use-vault.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Notice } from '../parts/notice.tsx';
import { useAction } from '../state/use-action.ts';

export interface ZoneDialogProps {
  onClose(): void;
}

interface StepProps extends ZoneDialogProps {
  title: string;
  action: string;
  failure: string;
  isReady?: boolean;
  children: ReactNode;
  perform(): Promise<unknown>;
}

/** Explains one thing that can be done with the zone, and does it when told. */
export function ZoneDialog(props: StepProps): ReactNode {
  const { title, action, failure, isReady = true, children, perform, onClose } = props;
  const { isBusy, error, run } = useAction();
  const confirm = async (): Promise<void> => {
    await perform();
    onClose();
  };
  const button = (
    <button
      type="button"
      className="button primary"
      disabled={isBusy || !isReady}
      onClick={() => run(confirm)}
    >
      {action}
    </button>
  );
  return (
    <Dialog title={title} actions={button} onClose={onClose}>
      {children}
      <FailureNotice title={failure} error={error} />
    </Dialog>
  );
}

export function ZoneWarning({ title }: { title: string }): ReactNode {
  return (
    <Notice tone="warn" title={title}>
      <p>
        Whoever has the zone file and one provider’s data can test guesses at what the members store
        with a deduplicating scheme: whether you have a certain file, or what was entered in a known
        form. That cannot be taken back.
      </p>
      <p>
        Providers see which parts are equal, also between members. A node’s response time may give
        away what another member holds.
      </p>
    </Notice>
  );
}

export function ExportZoneDialog(props: ZoneDialogProps): ReactNode {
  const vault = useVault();
  const save = async (): Promise<void> =>
    saveFromMemory('strew-zone.json', [await vault.zones.export()]);
  return (
    <ZoneDialog
      {...props}
      title="Export the zone"
      action="Save the zone file"
      failure="The zone could not be exported"
      perform={save}
    >
      <p>
        Each member of your team imports this file into a vault of their own, on the same providers.
        It holds the zone’s secret and the providers’ addresses, but no credential and no key to
        your vault.
      </p>
      <ZoneWarning title="Give it only to people whom you trust" />
    </ZoneDialog>
  );
}

export function NewZoneDialog(props: ZoneDialogProps): ReactNode {
  const vault = useVault();
  const { providers } = vault.limits;
  const [{ k, r }, setLayout] = useState({ k: Math.min(vault.k, providers - vault.r), r: vault.r });
  const choices = (from: number, to: number): ReactNode =>
    Array.from({ length: to + 1 - from }, (_, i) => from + i).map((it) => (
      <option key={it}>{it}</option>
    ));
  const changeR = (next: number): void => setLayout({ k: Math.min(k, providers - next), r: next });
  return (
    <ZoneDialog
      {...props}
      title="Start a new zone"
      action="Start the zone"
      failure="No zone was started"
      perform={() => vault.zones.create({ k, r })}
    >
      <p>
        New files get a new secret, which nobody else has. They share nothing with those of the
        present zone, so your next backup is sent in full. Stored files stay as they are.
      </p>
      <div className="zone-layout">
        <label className="field">
          Data shares (k)
          <select value={k} onChange={({ target }) => setLayout({ k: Number(target.value), r })}>
            {choices(1, providers - r)}
          </select>
        </label>
        <label className="field">
          May be lost (r)
          <select value={r} onChange={({ target }) => changeR(Number(target.value))}>
            {choices(0, vault.r)}
          </select>
        </label>
      </div>
      <small>It uses the first {k + r} of your providers.</small>
    </ZoneDialog>
  );
}
