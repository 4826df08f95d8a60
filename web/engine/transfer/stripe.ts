import type { ByteRange } from '../format/index.ts';
import type { EncodedStripe } from '../schemes/index.ts';

export interface PlacedPack {
  hash: string;
  /** Ids of the providers that acknowledged it. */
  holders: string[];
  /** Ids of providers that were sent it and did not acknowledge. They may have it all the same. */
  tried: string[];
}

/** A stripe as the catalog knows it. */
export interface Stripe extends EncodedStripe {
  packs: PlacedPack[];
}

/** A range of a stripe's data. A file is a list of them. */
export interface Extent extends ByteRange {
  stripe: string;
}
