import { type ReactNode, useId } from 'react';
import { COST_NUMBERS, type CostInputs, type CostNumber } from '../../lab/cost/inputs.ts';
import { parseNumber } from '../parse-number.ts';

/** The inputs as they are typed. */
export type CostDraft = Record<CostNumber, string> & Pick<CostInputs, 'countsMaintenance'>;

const GROUPS: Record<string, Partial<Record<CostNumber, string>>> = {
  Backups: {
    weeklyTB: 'Backed up each week (TB)',
    weeks: 'Retention (weeks)',
    ratio: 'Deduplication ratio (×)',
    restoredTB: 'Restored each month (TB)',
  },
  Layout: {
    providers: 'Providers (n)',
    r: 'May be lost (r)',
    z: 'May collude, in secret sharing (z)',
    chunkKiB: 'Average chunk (KiB)',
  },
  'Prices in dollars': {
    storagePerTB: 'Storage, a TB a month',
    egressPerTB: 'Egress, a TB',
    putsPerMillion: 'A million write requests',
    getsPerMillion: 'A million read requests',
    nodePerMonth: 'A storage node, a month',
  },
};

export function draftOf(inputs: CostInputs): CostDraft {
  const texts = COST_NUMBERS.map((name) => [name, String(inputs[name])]);
  return { ...inputs, ...Object.fromEntries(texts) };
}

/** Unchecked: `faultsOf` says what is wrong with them. */
export function inputsOf(draft: CostDraft): CostInputs {
  const numbers = COST_NUMBERS.map((name) => [name, parseNumber(draft[name]) ?? Number.NaN]);
  return { ...draft, ...Object.fromEntries(numbers) };
}

interface Props {
  draft: CostDraft;
  faults: Partial<Record<CostNumber, string>>;
  onChange(draft: CostDraft): void;
}

export function CostFields({ draft, faults, onChange }: Props): ReactNode {
  const id = useId();
  const field = (name: CostNumber, label: string): ReactNode => (
    <div key={name} className="field">
      <label htmlFor={id + name}>{label}</label>
      {/* Of type "number", it would pass a typing mistake off as empty. */}
      <input
        id={id + name}
        inputMode="decimal"
        autoComplete="off"
        value={draft[name]}
        aria-invalid={name in faults}
        aria-describedby={faults[name] && `${id}${name}-fault`}
        onChange={({ target }) => onChange({ ...draft, [name]: target.value })}
      />
      {faults[name] && (
        <small id={`${id}${name}-fault`} className="text-bad">
          {faults[name]}
        </small>
      )}
    </div>
  );
  return (
    <div className="cost-fields">
      {Object.entries(GROUPS).map(([group, labels]) => (
        <fieldset key={group}>
          <legend>{group}</legend>
          {Object.entries(labels).map(([name, label]) => field(name as CostNumber, label))}
        </fieldset>
      ))}
      <label className="check">
        <input
          type="checkbox"
          checked={draft.countsMaintenance}
          onChange={({ target }) => onChange({ ...draft, countsMaintenance: target.checked })}
        />
        Count the maintenance: freeing the space of expired backups
      </label>
    </div>
  );
}
