import type { Coding } from '../schemes/registry.ts';
import { StripeShape } from '../schemes/stripe-shape.ts';
import { stripeBytesOf } from '../transfer/stripe-plan.ts';

export function linkCoding(k: number, providers: number): Coding {
  return { scheme: 'aes-rs', k, r: providers - k, z: 0 };
}

/** What each provider holds of a copy of so many bytes, without the manifest. */
export function packBytesOfCopy(coding: Coding, bytes: number): number {
  const stripeBytes = stripeBytesOf(coding);
  const packBytesOf = (length: number): number =>
    length > 0 ? new StripeShape(coding, length).packBytes : 0;
  return (
    Math.floor(bytes / stripeBytes) * packBytesOf(stripeBytes) + packBytesOf(bytes % stripeBytes)
  );
}
