import { type ReactNode, useState } from 'react';
import type { LinkHost, LinkPlan } from '../../engine/index.ts';
import { count } from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import { Cause } from '../parts/cause.tsx';
import { CopyButton } from '../parts/copy-button.tsx';
import { Notice } from '../parts/notice.tsx';
import { useAction } from '../state/use-action.ts';
import { withoutAddresses } from '../words.ts';

interface Props {
  plan: LinkPlan;
  onCheckAgain(): void;
}

/** What to set on the providers that serve no links, or that expose more than links. */
export function HostAdvice({ plan, onCheckAgain }: Props): ReactNode {
  const hosts = plan.hosts.filter(({ advice }) => advice);
  if (hosts.length === 0) return null;
  const exposed = hosts.filter(({ address }) => address).length;
  const summary = [
    hosts.length > exposed && `${count(hosts.length - exposed, 'provider')} cannot serve links`,
    exposed > 0 && `${count(exposed, 'bucket is', 'buckets are')} wholly public`,
  ];
  return (
    <details className="host-advice" open={plan.chosen.length === 0 || exposed > 0}>
      <summary>{summary.filter(Boolean).join(', and ')}</summary>
      {hosts.map((host) => (
        <Notice key={host.label} tone="warn" title={withoutAddresses(host.label)}>
          <p>{host.advice?.cause}</p>
          {host.advice?.fix && <p>{host.advice.fix}</p>}
          {host.advice?.paste && (
            <>
              <pre>{host.advice.paste}</pre>
              <CopyButton text={host.advice.paste} />
            </>
          )}
          {host.isBucket && host.advice?.fix && (
            <PublicUrlForm host={host} onSaved={onCheckAgain} />
          )}
        </Notice>
      ))}
      <button type="button" className="button small" onClick={onCheckAgain}>
        Check again
      </button>
    </details>
  );
}

function PublicUrlForm(props: { host: LinkHost; onSaved(): void }): ReactNode {
  const vault = useVault();
  const { host, onSaved } = props;
  const [url, setUrl] = useState(host.publicUrl ?? '');
  const { isBusy, error, run } = useAction();
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        void run(() => vault.links.setPublicUrl(host.id, url.trim()).then(onSaved));
      }}
    >
      <div className="link-field">
        <label className="field">
          Public URL, if it has one
          <input
            inputMode="url"
            placeholder="https://files.example.org"
            value={url}
            onChange={({ target }) => setUrl(target.value)}
          />
        </label>
        <button type="submit" className="button" disabled={isBusy}>
          Save
        </button>
      </div>
      <div role="alert" className="text-bad">
        {error !== undefined && <Cause error={error} />}
      </div>
    </form>
  );
}
