import type { Scheme } from './scheme.ts';
import { shamir } from './shamir.ts';

/** Rabin's information dispersal is ramp Shamir with no random pieces. */
export const ida: Scheme<'ida'> = {
  ...shamir,
  id: 'ida',
  code: 129,
  title: 'Rabin’s dispersal',
  summary: 'Mixes the data into every share, with nothing random. It hides nothing.',
  family: 'baseline',

  describe: (layout) => ({
    ...shamir.describe(layout),
    readers: 'Any provider can learn part of it.',
  }),
};
