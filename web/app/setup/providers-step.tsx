import { CircleCheck, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  addressOf,
  connectOverHttp,
  describeProvider,
  holdsUnfinishedVault,
  MAX_PROVIDERS,
  type ProbeReport,
  type ProviderConfig,
  providerTypeOf,
} from '../../engine/index.ts';
import { IconButton } from '../parts/icon-button.tsx';
import { Notice } from '../parts/notice.tsx';
import { ProviderForm } from './provider-form.tsx';
import { Step, StepActions, type StepMoves } from './step.tsx';

const LEAST_PROVIDERS = 2;

export interface Added {
  config: ProviderConfig;
  report: ProbeReport;
}

interface Props extends StepMoves {
  added: Added[];
  onChange(change: (added: Added[]) => Added[]): void;
}

export function ProvidersStep({ added, onChange, ...moves }: Props): ReactNode {
  const configs = added.map(({ config }) => config);
  const hosts = configs.map((config) => new URL(addressOf(config)).hostname);
  const sharedHost = hosts.find((host, i) => hosts.indexOf(host) !== i);
  const add = async (config: ProviderConfig, report: ProbeReport): Promise<void> => {
    if (report.holdsVault && !(await holdsUnfinishedVault({ connect: connectOverHttp }, config))) {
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
      {added.length < MAX_PROVIDERS && <ProviderForm taken={configs} onAdd={add} />}
      <StepActions {...moves} backLabel="Cancel" canGoOn={added.length >= LEAST_PROVIDERS} />
    </Step>
  );
}

function AddedRow({ config, report, onRemove }: Added & { onRemove(): void }): ReactNode {
  const warning = report.checks.find(({ state }) => state === 'warning');
  const outcome = warning ? `${warning.cause} ${warning.fix}` : 'All checks passed';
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
