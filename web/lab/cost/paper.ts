import { schemeById } from '../../engine/schemes/index.ts';
import { type Bill, estimateCosts } from './estimate.ts';
import { PAPER_BILL, PAPER_CASE } from './inputs.ts';

/** Savings are shares of a single cloud's cost, and the rest are dollars a month. */
export interface PaperComparison {
  paperSaving: number;
  /** What the paper pays for storage beyond the shares. It names only file recipes. */
  paperMetadata: number;
  saving: number;
  /** Like the paper, which never frees space. */
  savingWithoutMaintenance: number;
  bill: Bill;
}

/** CDStore's case study as its paper reports it, and as this model prices it for Strew. */
export function compareWithPaper(): PaperComparison {
  const [{ bill, saving }, bare] = [priceCase(true), priceCase(false)];
  return {
    paperSaving: 1 - (PAPER_BILL.storage + PAPER_BILL.nodes) / PAPER_BILL.singleCloud,
    paperMetadata: PAPER_BILL.storage - bill.items.shares,
    saving,
    savingWithoutMaintenance: bare.saving,
    bill,
  };
}

function priceCase(countsMaintenance: boolean): { bill: Bill; saving: number } {
  const { singleCloud, schemes } = estimateCosts({ ...PAPER_CASE, countsMaintenance });
  const bill = schemes.find(({ scheme }) => schemeById(scheme).deduplication === 'chunks')?.bill;
  if (!bill) throw new Error('No scheme deduplicates chunks in the paper’s layout.');
  return { bill, saving: 1 - bill.total / singleCloud.total };
}
