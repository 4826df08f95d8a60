import { type ReactNode, useState } from 'react';
import { estimateCosts } from '../../lab/cost/estimate.ts';
import { type CostInputs, faultsOf, PAPER_CASE, SMALL_TEAM } from '../../lab/cost/inputs.ts';
import { compareWithPaper } from '../../lab/cost/paper.ts';
import { Notice } from '../parts/notice.tsx';
import { Store, useStore } from '../state/store.ts';
import { CostChart, CostTable } from './cost-chart.tsx';
import { type CostDraft, CostFields, draftOf, inputsOf } from './cost-fields.tsx';
import { formatDollars, formatPercent } from './money.ts';

/** What was typed lasts while the user looks at other pages. */
const typed = new Store<CostDraft>(draftOf(SMALL_TEAM));

/** `ofVault` has what the open vault can say: its layout, and the ratio that it has reached. */
export function CostCard({ ofVault }: { ofVault: Partial<CostInputs> }): ReactNode {
  const draft = useStore(typed);
  const inputs = inputsOf(draft);
  const faults = faultsOf(inputs);
  const isSound = Object.keys(faults).length === 0;
  // The chart keeps the last valid inputs while a number is half typed, so the page does not jump.
  const [shown, setShown] = useState(isSound ? inputs : SMALL_TEAM);
  const change = (next: CostDraft): void => {
    typed.set(next);
    if (Object.keys(faultsOf(inputsOf(next))).length === 0) setShown(inputsOf(next));
  };
  const estimate = estimateCosts(shown);
  const isNow = (preset: CostInputs): boolean =>
    Object.entries(preset).every(([name, value]) => inputs[name as keyof CostInputs] === value);
  const presets = { 'A small team': SMALL_TEAM, 'The CDStore paper': PAPER_CASE };
  return (
    <section className="card storage-card" aria-label="Cost estimator">
      <div className="storage-heading">
        <div>
          <h2>Cost estimator</h2>
          <p>
            What weekly backups would cost a month, against a single cloud. The prices are examples.
          </p>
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
            onClick={() => change(draftOf({ ...shown, ...ofVault }))}
          >
            Use this vault’s figures
          </button>
        </div>
      </div>
      <div className="cost-columns">
        <CostFields draft={draft} faults={faults} onChange={change} />
        <div className="stack">
          {!isSound && (
            <Notice tone="warn" title="This estimate is from before the marked field changed" />
          )}
          <CostChart estimate={estimate} />
          {isNow({ ...PAPER_CASE, countsMaintenance: draft.countsMaintenance }) && <PaperNote />}
        </div>
      </div>
      <details>
        <summary>Every figure, and what the estimate assumes</summary>
        <CostTable estimate={estimate} />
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
      <li>All providers charge the same flat prices, and nothing for what you send them.</li>
      <li>
        Both deduplicating schemes reach the ratio that you enter, and have a storage node at each
        provider, whose disk costs what storage does. Fixed blocks reach it only on data that
        changes in place, such as disk images.
      </li>
      <li>
        Maintenance is dead data that waits among live data, and the egress of repacking it. Chunks
        are taken to expire at random. Data that expires together needs less.
      </li>
      <li>A restore reads whole packs. A much deduplicated file takes more requests than that.</li>
    </ul>
  );
}
