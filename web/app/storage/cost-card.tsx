import type { ReactNode } from 'react';
import { estimateCosts } from '../../lab/cost/estimate.ts';
import { type CostInputs, MY_FILES, PAPER_CASE, SMALL_TEAM } from '../../lab/cost/inputs.ts';
import { compareWithPaper } from '../../lab/cost/paper.ts';
import { Notice } from '../parts/notice.tsx';
import { Store, useStore } from '../state/store.ts';
import { CostChart, CostTable } from './cost-chart.tsx';
import { type CostDraft, draftOf, readDraft } from './cost-draft.ts';
import { CostFields } from './cost-fields.tsx';
import { formatDollars, formatPercent } from './money.ts';

/** What was typed lasts while the user looks at other pages. */
const typed = new Store<CostDraft>(draftOf(MY_FILES));

/** `ofVault` has what the open vault can say: its layout, and the ratio that it has reached. */
export function CostCard({ ofVault }: { ofVault: Partial<CostInputs> }): ReactNode {
  const draft = useStore(typed);
  const { inputs, faults } = readDraft(draft);
  const estimate = Object.keys(faults).length === 0 ? estimateCosts(inputs) : undefined;
  const change = (next: CostDraft): void => typed.set(next);
  const vaultTexts = Object.entries(draftOf({ ...inputs, ...ofVault })).filter(
    ([name]) => name in ofVault,
  );
  const isNow = (preset: CostInputs): boolean =>
    Object.entries(preset).every(([name, value]) => inputs[name as keyof CostInputs] === value);
  const presets = {
    'My files': MY_FILES,
    'Weekly backups': SMALL_TEAM,
    'The CDStore paper': PAPER_CASE,
  };
  return (
    <section className="card storage-card" aria-label="Cost estimator">
      <div className="storage-heading">
        <div>
          <h2>Cost estimator</h2>
          <p>What your data would cost a month, against a single cloud. The prices are examples.</p>
        </div>
        <div className="actions">
          {Object.entries(presets).map(([name, preset]) => (
            <button
              key={name}
              type="button"
              className="button small"
              aria-pressed={isNow(preset)}
              onClick={() => change(draftOf(preset))}
            >
              {name}
            </button>
          ))}
          <button
            type="button"
            className="button small"
            onClick={() => change({ ...draft, ...Object.fromEntries(vaultTexts) })}
          >
            Use this vault’s figures
          </button>
        </div>
      </div>
      <div className="cost-columns">
        <CostFields draft={draft} faults={faults} onChange={change} />
        <div className="stack">
          {estimate ? (
            <CostChart estimate={estimate} />
          ) : (
            <Notice tone="warn" title="There is no estimate until the marked field is right" />
          )}
          {isNow({ ...PAPER_CASE, countsMaintenance: draft.countsMaintenance }) && <PaperNote />}
        </div>
      </div>
      <details>
        <summary>Every figure, and what the estimate assumes</summary>
        {estimate && <CostTable estimate={estimate} />}
        <Assumptions />
      </details>
    </section>
  );
}

function PaperNote(): ReactNode {
  const { paperSaving, paperMetadata, saving, savingWithoutMaintenance, bill } = compareWithPaper();
  const [ours, theirs, bare] = [saving, paperSaving, savingWithoutMaintenance].map(formatPercent);
  return (
    <Notice tone="info" title={`CDStore saves ${ours} here, and ${theirs} in its paper`}>
      <p>
        Two differences happen to cancel. The paper pays about {formatDollars(paperMetadata)} a
        month for storage beyond the shares, such as file recipes, where Strew’s metadata costs{' '}
        {formatDollars(bill.items.metadata)}. But the paper never frees the space of expired
        backups, which costs Strew {formatDollars(bill.items.maintenance)}. Without that maintenance
        Strew would save {bare}.
      </p>
    </Notice>
  );
}

function Assumptions(): ReactNode {
  return (
    <ul className="findings">
      <li>All providers charge the same prices, and nothing for what you send them.</li>
      <li>
        Nothing compresses, and only the two deduplicating schemes find repeats. Enter less if your
        files shrink.
      </li>
      <li>
        Those two reach the ratio that you enter, and have a storage node at each provider, whose
        disk costs what storage does. Fixed blocks reach it only on data that changes in place, such
        as disk images.
      </li>
      <li>
        Maintenance is dead data that waits among live data, and the egress of repacking it. Chunks
        are taken to expire at random. Data that expires together needs less.
      </li>
      <li>A restore reads whole packs. A much deduplicated file takes more requests than that.</li>
    </ul>
  );
}
