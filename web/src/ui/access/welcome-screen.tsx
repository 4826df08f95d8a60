import { FileKey, Link2Off, Vault } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { messageOf } from '../../engine/index.ts';
import { MAX_PROVIDERS_FILE_BYTES } from '../../engine/providers/config.ts';
import { FileButton } from '../parts/file-button.tsx';
import { Notice } from '../parts/notice.tsx';
import { Screen } from '../parts/screen.tsx';
import type { Access } from './access.ts';

interface Props {
  access: Access;
  isSecretRefused: boolean;
}

export function WelcomeScreen({ access, isSecretRefused }: Props): ReactNode {
  const [staysOnDevice, setStaysOnDevice] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const open = async ([file]: File[]): Promise<void> => {
    if (!file) return;
    try {
      // One byte past the limit is enough to refuse a huge file that was picked by mistake.
      const bytes = await file.slice(0, MAX_PROVIDERS_FILE_BYTES + 1).arrayBuffer();
      access.openKit(new Uint8Array(bytes), staysOnDevice ? 'device' : 'tab');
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
        <label className="check">
          <input
            type="checkbox"
            checked={staysOnDevice}
            onChange={(event) => setStaysOnDevice(event.target.checked)}
          />
          Remember it on this device
        </label>
        <FileButton icon={FileKey} label="Open a recovery kit" isPrimary onFiles={open} />
        {refusal && (
          <Notice tone="bad" title="That is not a recovery kit">
            <p>{refusal}</p>
          </Notice>
        )}
      </section>
    </Screen>
  );
}
