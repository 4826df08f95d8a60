/** With small stripes, cuts chunks that fill them exactly, so that a test can count its packs. */
export function withEvenStripes(options) {
  const { tuning } = options;
  if (!tuning?.stripeBytes) return options;
  return { ...options, tuning: { fixedChunkBytes: Math.ceil(tuning.stripeBytes / 20), ...tuning } };
}
