const dollars = (digits: number): Intl.NumberFormat =>
  new Intl.NumberFormat('en-US', {
    style: 'currency',
    currency: 'USD',
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
const [WHOLE, WITH_CENTS] = [dollars(0), dollars(2)];
const PERCENT = new Intl.NumberFormat('en-US', { style: 'percent' });

export function formatDollars(amount: number): string {
  return (amount === 0 || amount >= 99.995 ? WHOLE : WITH_CENTS).format(amount);
}

export function formatPercent(share: number): string {
  return PERCENT.format(share);
}

/** "70% less", "50% more". */
export function formatSaving(saving: number | undefined): string {
  if (saving === undefined) return '';
  if (Math.abs(saving) < 0.005) return 'the same';
  return `${formatPercent(Math.abs(saving))} ${saving > 0 ? 'less' : 'more'}`;
}
