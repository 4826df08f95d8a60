/** Set by "npm run soak", which runs the tests with their full numbers of seeds and cases. */
export const IS_SOAK = Boolean(process.env.STREW_SOAK);

/** Every `step`th of the cases, or all of them in a soak. */
export function sampleOf<Case>(cases: Iterable<Case>, step: number): Case[] {
  return [...cases].filter((_, i) => IS_SOAK || i % step === 0);
}

/** A third of the cases, or all of them in a soak. */
export function fewer(cases: number): number {
  return IS_SOAK ? cases : Math.ceil(cases / 3);
}
