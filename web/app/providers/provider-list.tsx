import './providers.css';
import type { ReactNode } from 'react';
import type { ProviderStatus } from '../../engine/index.ts';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Store, useStore } from '../state/store.ts';
import { useAction } from '../state/use-action.ts';
import { capitalised, withoutAddresses } from '../words.ts';
import { EditButton } from './edit-button.tsx';
import type { LocalNodes } from './local-nodes.ts';

const MOST_IN_ONE_COLUMN = 8;
const NO_SWITCHES = new Store<readonly boolean[]>([]);

interface Props {
  providers: ProviderStatus[];
  nodes: LocalNodes | undefined;
  onSwitched(): void;
}

export function ProviderList({ providers, nodes, onSwitched }: Props): ReactNode {
  const running = useStore(nodes?.running ?? NO_SWITCHES);
  const { error, run } = useAction();
  const isDense = nodes && providers.length > MOST_IN_ONE_COLUMN;
  return (
    <>
      <ul className={isDense ? 'provider-list dense' : 'provider-list'}>
        {providers.map(({ label, fault }, index) => {
          const name = withoutAddresses(label);
          const isOn = running[index] ?? true;
          const state = isOn ? capitalised(fault ?? 'online') : 'Switched off';
          const tone = fault ? 'bad' : 'good';
          return (
            <li key={label} title={`${label}: ${state}`}>
              <span className={`provider-dot tone-${isOn ? tone : 'plain'}`} />
              <bdi className={name === label ? 'whole' : undefined}>{name}</bdi>
              <span className={isDense ? 'unseen' : 'provider-state'}>{state}</span>
              {!nodes && fault && <EditButton label={label} text="Fix" />}
              {nodes && (
                <input
                  type="checkbox"
                  role="switch"
                  className="switch"
                  aria-label={name}
                  aria-checked={isOn}
                  checked={isOn}
                  onChange={() => run(() => nodes.switch(index, !isOn).finally(onSwitched))}
                />
              )}
            </li>
          );
        })}
      </ul>
      <FailureNotice title="The node could not be switched" error={error} />
    </>
  );
}
