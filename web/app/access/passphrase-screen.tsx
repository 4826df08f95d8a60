import { LockKeyhole } from 'lucide-react';
import type { ReactNode } from 'react';
import { Notice } from '../parts/notice.tsx';
import { Screen } from '../parts/screen.tsx';
import { SecretForm } from '../parts/secret-form.tsx';
import type { Access } from './access.ts';
import { KitButton } from './kit-button.tsx';
import type { Locked } from './stage.ts';

const STILL_SEALED =
  'copy of the recovery kit is still sealed with the earlier passphrase. Enter that one once ' +
  'more, or open the kit from its file.';
const IN_DOUBT = {
  title: 'Was it changed or removed on another device?',
  text: `Then this browser’s ${STILL_SEALED}`,
  takesKit: true,
};

const NEWS: Record<Locked['news'] & {}, { title: string; text: string; takesKit?: boolean }> = {
  unknown: IN_DOUBT,
  'maybe-changed': IN_DOUBT,
  'seal-outdated': {
    title: 'The passphrase was changed',
    text: `This browser’s ${STILL_SEALED}`,
    takesKit: true,
  },
  changed: {
    title: 'The passphrase was changed',
    text: 'That was the earlier one. Now enter the new one, which alone opens it here from then on.',
  },
  added: {
    title: 'The vault has a passphrase now',
    text: 'It was set after this browser last opened the vault.',
  },
};

export function PassphraseScreen({ access, stage }: { access: Access; stage: Locked }): ReactNode {
  const { refusal, isChecking } = stage;
  const news = stage.news && NEWS[stage.news];
  const advice = news && (
    <>
      <p>{news.text}</p>
      {news.takesKit && (
        <KitButton label="Open the recovery kit" isSmall onKit={access.openKitInstead} />
      )}
    </>
  );
  return (
    <Screen icon={LockKeyhole} title="Unlock your vault">
      <p>What you type stays in this tab. No provider ever sees it.</p>
      <SecretForm
        label="Passphrase"
        autoComplete="current-password"
        isChecking={isChecking}
        refusal={refusal}
        onTry={(passphrase) => void access.unlock(passphrase)}
      >
        {news && stage.news !== 'unknown' && (
          <Notice tone="info" title={news.title}>
            {advice}
          </Notice>
        )}
        <div className="actions">
          <button type="submit" className="button primary" disabled={isChecking}>
            {isChecking ? 'Unlocking…' : 'Unlock'}
          </button>
          <button type="button" className="button" onClick={access.chooseAnother}>
            Open another vault
          </button>
        </div>
      </SecretForm>
      {stage.news === 'unknown' && (
        <details>
          <summary>{IN_DOUBT.title}</summary>
          <div className="stack">{advice}</div>
        </details>
      )}
    </Screen>
  );
}
