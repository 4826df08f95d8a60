import { FileKey, Link2Off, Plus, Vault } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { messageOf } from '../../engine/index.ts';
import { MAX_PROVIDERS_FILE_BYTES } from '../../engine/providers/config.ts';
import { FileButton } from '../parts/file-button.tsx';
import { Notice } from '../parts/notice.tsx';
import { Screen } from '../parts/screen.tsx';
import { linkWith } from '../state/address.ts';
import type { Lifetime } from '../state/remembered.ts';
import type { Access } from './access.ts';
import { RememberField } from './remember-field.tsx';

interface Props {
  access: Access;
  isSecretRefused: boolean;
}

export function WelcomeScreen({ access, isSecretRefused }: Props): ReactNode {
  const [keepOn, setKeepOn] = useState<Lifetime>('tab');
  const [refusal, setRefusal] = useState<string>();
  const open = async ([file]: File[]): Promise<void> => {
    if (!file) return;
    try {
      // One byte past the limit is enough to refuse a huge file that was picked by mistake.
      const bytes = await file.slice(0, MAX_PROVIDERS_FILE_BYTES + 1).arrayBuffer();
      access.openKit(new Uint8Array(bytes), keepOn);
    } catch (error) {
      setRefusal(messageOf(error));
    }
  };
  return (
    <Screen
      icon={isSecretRefused ? Link2Off : Vault}
      title={isSecretRefused ? 'This link’s secret is wrong' : 'Open your vault'}
    >
      <p>
        {isSecretRefused
          ? 'The link may have been cut short, or it belongs to another data folder.'
          : 'Strew spreads your files over several storage providers, so that none can read them and some may vanish.'}
      </p>
      {access.remembersVault && !isSecretRefused && (
        <section>
          <h2>This browser remembers a vault</h2>
          <p>Opening or setting up another takes its place. You then need its kit to come back.</p>
          <div className="actions">
            <button type="button" className="button" onClick={access.retry}>
              Go back to it
            </button>
            <button type="button" className="button" onClick={access.leave}>
              Forget it
            </button>
          </div>
        </section>
      )}
      <section>
        <h2>Trying Strew on this computer?</h2>
        <p>
          Open the whole link that <code>npm start</code> or <code>strew up</code> printed. The part
          from <code>#secret=</code> on is what lets you in.
        </p>
      </section>
      <section>
        <h2>Have a recovery kit?</h2>
        <p>It is read here in the browser. A providers file works too.</p>
        <RememberField label="Remember it on this device" keepOn={keepOn} onChange={setKeepOn} />
        <FileButton icon={FileKey} label="Open a recovery kit" isPrimary onFiles={open} />
        {refusal && (
          <Notice tone="bad" title="That is not a recovery kit">
            <p>{refusal}</p>
          </Notice>
        )}
      </section>
      <section>
        <h2>Starting afresh?</h2>
        <p>Bring two or more S3 buckets or Strew nodes.</p>
        <a className="button" href={linkWith('setup', 'new')}>
          <Plus size={16} />
          Set up a new vault
        </a>
      </section>
    </Screen>
  );
}
