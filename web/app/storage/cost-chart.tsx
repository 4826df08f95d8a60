import type { ReactNode } from 'react';
import { type Coding, formatBytes, formatLayout, schemeById } from '../../engine/index.ts';
import {
  type Bill,
  COST_ITEMS,
  type CostItem,
  type Estimate,
  savingOf,
} from '../../lab/cost/estimate.ts';
import { Figures } from './figures.tsx';
import { formatDollars, formatSaving } from './money.ts';

const ITEM_NAMES: Record<CostItem, string> = {
  shares: 'Shares',
  metadata: 'Metadata',
  maintenance: 'Maintenance',
  nodes: 'Nodes',
  requests: 'Requests',
  egress: 'Downloads',
  minimums: 'Minimums',
};

interface Row {
  id: string;
  title: string;
  note: string;
  bill: Bill | undefined;
}

function noteOn(coding: Coding): string {
  const isInPlaceOnly = schemeById(coding.scheme).deduplication === 'blocks';
  return `${formatLayout(coding)}${isInPlaceOnly ? ', if the data changes in place' : ''}`;
}

/** The single cloud first, and then the schemes from the cheapest. */
function rowsOf({ singleCloud, schemes }: Estimate): Row[] {
  const rows = schemes.map((it) => ({
    id: it.scheme,
    title: schemeById(it.scheme).title,
    note: it.coding ? noteOn(it.coding) : it.reason,
    bill: it.bill,
  }));
  const price = ({ bill }: Row): number => bill?.total ?? Number.MAX_VALUE;
  const note = 'one encrypted copy, which survives no loss';
  return [
    { id: 'Single cloud', title: 'A single cloud', note, bill: singleCloud },
    ...rows.sort((a, b) => price(a) - price(b)),
  ];
}

export function CostChart({ estimate }: { estimate: Estimate }): ReactNode {
  const rows = rowsOf(estimate);
  const most = Math.max(...rows.map(({ bill }) => bill?.total ?? 0)) || 1;
  const baseline = estimate.singleCloud;
  return (
    <div className="cost-chart">
      <ul className="bar-legend" aria-hidden="true">
        {COST_ITEMS.map((item) => (
          <li key={item} className={`cost-${item}`}>
            {ITEM_NAMES[item]}
          </li>
        ))}
      </ul>
      <ul className="bars" aria-label="Cost a month">
        {rows.map(({ id, title, note, bill }) => (
          <li key={id}>
            <span>
              <strong>{title}</strong> <small>{note}</small>
            </span>
            {bill && (
              <span>
                {bill !== baseline && (
                  <small>{formatSaving(savingOf(bill.total, baseline.total))} </small>
                )}
                <strong>{formatDollars(bill.total)}</strong>
              </span>
            )}
            <span className="bar" aria-hidden="true">
              {COST_ITEMS.map((item) => (
                <i
                  key={item}
                  className={`cost-${item}`}
                  title={`${ITEM_NAMES[item]}: ${formatDollars(bill?.items[item] ?? 0)}`}
                  style={{ width: `${(100 * (bill?.items[item] ?? 0)) / most}%` }}
                />
              ))}
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function CostTable({ estimate }: { estimate: Estimate }): ReactNode {
  const cellsOf = ({ storedBytes, sentBytes, items, total }: Bill): string[] => [
    ...[storedBytes, sentBytes].map(formatBytes),
    ...[...COST_ITEMS.map((item) => items[item]), total].map(formatDollars),
  ];
  return (
    <Figures
      label="Every figure"
      columns={['Scheme', 'Stored', 'Sent a month', ...Object.values(ITEM_NAMES), 'Total']}
      rows={rowsOf(estimate).flatMap(({ id, bill }) => (bill ? [[id, ...cellsOf(bill)]] : []))}
    />
  );
}
