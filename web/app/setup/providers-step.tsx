import { CircleCheck, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  addressOf,
  describeProvider,
  holdsUnfinishedVault,
  MAX_PROVIDERS,
  type ProbeReport,
  type ProviderConfig,
  providerTypeOf,
} from '../../engine/index.ts';
import { connectInPage } from '../../platform/connect.ts';
import type { HostServer } from '../../platform/host.ts';
import { IconButton } from '../parts/icon-button.tsx';
import { Notice } from '../parts/notice.tsx';
import { type Added, changeDraft } from './draft.ts';
import { ProviderForm } from './provider-form.tsx';
import { Step, StepActions, type StepMoves } from './step.tsx';

export const LEAST_PROVIDERS = 2;

interface Props extends StepMoves {
  added: Added[];
  typed: Record<string, string>;
  /** If it is to serve the new vault. */
  host: HostServer | undefined;
  onChange(change: (added: Added[]) => Added[]): void;
}

export function ProvidersStep({ added, typed, host, onChange, ...moves }: Props): ReactNode {
  const configs = added.map(({ config }) => config);
  const servers = configs.map(addressOf).filter((address) => /^https?:\/\//.test(address));
  const names = servers.map((address) => new URL(address).hostname);
  const sharedHost = names.find((name, i) => names.indexOf(name) !== i);
  const folders = configs.filter(({ type }) => type === 'folder');
  const connect = (config: ProviderConfig) => host?.connect(config, true) ?? connectInPage(config);
  const add = async (config: ProviderConfig, report: ProbeReport): Promise<void> => {
    if (report.holdsVault && !(await holdsUnfinishedVault({ connect }, config))) {
      const other = providerTypeOf(config).form?.otherPlace;
      throw new Error(
        `It already holds a vault. Open that one from its recovery kit, or enter ${other}.`,
      );
    }
    onChange((before) => [...before, { config, report }]);
  };
  return (
    <Step name="Providers" title="Where should your files live?">
      <p>
        Each provider gets one unreadable share of every file. Add at least two. At 1.5× the space,
        three survive the loss of any one, and six the loss of any two.
      </p>
      {added.length > 0 && (
        <ul className="added-providers" aria-label="Added providers" aria-live="polite">
          {added.map((it) => (
            <AddedRow
              key={addressOf(it.config)}
              {...it}
              onRemove={() => onChange((before) => before.filter((other) => other !== it))}
            />
          ))}
        </ul>
      )}
      {sharedHost && (
        <Notice tone="warn" title={`Several of these are at ${sharedHost}`}>
          <p>They may fail together, and whoever runs that host holds all their shares.</p>
        </Notice>
      )}
      {folders.length > 1 && (
        <Notice tone="info" title="Give each folder a disk of its own">
          <p>Folders on one disk are lost together.</p>
        </Notice>
      )}
      {added.length < MAX_PROVIDERS && (
        <ProviderForm
          taken={configs}
          host={host}
          initial={typed}
          onType={(now) => changeDraft({ typed: now })}
          onAdd={add}
        />
      )}
      <StepActions {...moves} backLabel="Cancel" canGoOn={added.length >= LEAST_PROVIDERS} />
    </Step>
  );
}

function AddedRow({ config, report, onRemove }: Added & { onRemove(): void }): ReactNode {
  const warning = report?.checks.find(({ state }) => state === 'warning');
  const passed = report ? 'All checks passed' : 'From the host’s providers file';
  const outcome = warning ? `${warning.cause} ${warning.fix}` : passed;
  return (
    <li>
      <CircleCheck size={18} />
      <span>
        <bdi>{describeProvider(config)}</bdi>
        <small>{outcome}</small>
      </span>
      <IconButton
        icon={Trash2}
        label={`Remove ${describeProvider(config)}`}
        title="Remove"
        onClick={onRemove}
      />
    </li>
  );
}
