import './advice.css';
import { Check } from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import { useVaultStatus, VaultContext } from '../../../app/drive/use-vault.ts';
import { parseNumber } from '../../../app/parse-number.ts';
import { FailureNotice } from '../../../app/parts/failure-notice.tsx';
import { describeDeduplication } from '../../../app/protection/deduplication-words.ts';
import { useLocalNodes } from '../../../app/providers/local-nodes.ts';
import { useAction } from '../../../app/state/use-action.ts';
import { useUploads } from '../../../app/transfers/uploads.ts';
import { formatFactor, lossOf } from '../../../app/words.ts';
import {
  type Coding,
  DEFAULT_SCHEME,
  describeCoding,
  schemeById,
} from '../../../engine/schemes/index.ts';
import type { Vault } from '../../../engine/vault.ts';
import { adviceSentence, advise, GOALS, goalMetBy } from '../../model/advice.ts';
import { NumberField } from '../fields.tsx';
import type { Focus } from '../focus.ts';
import { codingName, GOAL_WORDS } from '../words.ts';

const DIRECTIONS = [
  ['up', 'Upload (Mbit/s)'],
  ['down', 'Download (Mbit/s)'],
] as const;

/** `isOwn` is false for an imported result, whose advice cannot be applied to the open vault. */
export function AdviceCard({ focus, isOwn }: { focus: Focus; isOwn: boolean }): ReactNode {
  const openVault = use(VaultContext);
  const vault = isOwn ? openVault : undefined;
  const isTryOut = useLocalNodes() !== undefined && isOwn;
  const { device, link } = focus;
  const [goal, setGoal] = useState(
    () => goalMetBy(schemeById(vault?.coding.scheme ?? DEFAULT_SCHEME)) ?? GOALS[0],
  );
  const [typed, setTyped] = useState({ up: '', down: '' });
  const [upMbit, downMbit] = [rateIn(typed.up), rateIn(typed.down)];
  const isWrong = (text: string): boolean => text.trim() !== '' && rateIn(text) === undefined;
  const question = { goal, device, link, upMbit, downMbit, limits: vault?.limits };
  const advice = advise(question);
  return (
    <section className="card lab-card advice" aria-label="Advice">
      <div className="advice-answer">
        <div>
          <p className="advice-sentence" role="status">
            {advice
              ? adviceSentence(advice, question)
              : `This run measured no such scheme${vault ? ' in a layout that fits your vault' : ''}. “Test this device” measures them all.`}
          </p>
          {advice && <p>{consequences(advice.coding, vault)}</p>}
          {isTryOut && link?.emulated === false && (
            <p>
              The try-out’s providers are on this computer. Type your own bandwidth to see what a
              real link would give.
            </p>
          )}
        </div>
        {advice && vault && <ApplyButton coding={advice.coding} />}
      </div>
      <div className="advice-question">
        <fieldset className="goals">
          <legend>Your wish for secrecy</legend>
          {GOALS.map((it) => (
            <label key={it}>
              <input type="radio" name="goal" checked={it === goal} onChange={() => setGoal(it)} />
              {GOAL_WORDS[it].name}
              <small>{GOAL_WORDS[it].effect}</small>
            </label>
          ))}
        </fieldset>
        <fieldset className="bandwidth">
          <legend>{link ? 'Try another bandwidth' : 'Your bandwidth'}</legend>
          {DIRECTIONS.map(([direction, label]) => (
            <NumberField
              key={direction}
              label={label}
              placeholder={link ? 'As measured' : 'Unknown'}
              isInvalid={isWrong(typed[direction])}
              value={typed[direction]}
              onChange={(text) => setTyped({ ...typed, [direction]: text })}
            />
          ))}
          {Object.values(typed).some(isWrong) && (
            <small className="text-bad" role="alert">
              Type a number above 0, such as 20.
            </small>
          )}
        </fieldset>
      </div>
    </section>
  );
}

function ApplyButton({ coding }: { coding: Coding }): ReactNode {
  const uploads = useUploads();
  const isInUse = codingName(useVaultStatus().coding) === codingName(coding);
  const { isBusy, error, run } = useAction();
  if (isInUse) {
    return (
      <span className="badge tone-good" role="status">
        <Check size={14} />
        In use for new files
      </span>
    );
  }
  return (
    <>
      <button
        type="button"
        className="button primary"
        disabled={isBusy}
        onClick={() => run(() => uploads.setCoding(coding))}
      >
        {isBusy ? 'Saving…' : 'Use for all new files'}
      </button>
      <FailureNotice title="The choice could not be saved" error={error} />
    </>
  );
}

function consequences(coding: Coding, vault: Vault | undefined): string {
  const factor = formatFactor(describeCoding(coding).storageFactor);
  const losses = coding.r > 0 ? lossOf(coding.r) : 'no loss of a provider';
  const keyless = vault?.keyless
    ? ` This vault has no passphrase, so any ${vault.k} providers together can open everything in it.`
    : '';
  const repeats = describeDeduplication(schemeById(coding.scheme));
  const saving = repeats ? ` That is for new data. ${repeats}` : '';
  return `Files take ${factor} their size, and survive ${losses}.${saving}${keyless}`;
}

function rateIn(text: string): number | undefined {
  const rate = parseNumber(text) ?? 0;
  return rate > 0 && Number.isFinite(rate) ? rate : undefined;
}
