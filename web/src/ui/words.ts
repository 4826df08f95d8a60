import type { CoreBuild } from '../engine/index.ts';
import { count } from '../engine/util/text.ts';

export const BUILD_NAMES: Record<CoreBuild, string> = {
  'relaxed-simd': 'relaxed SIMD',
  simd: 'SIMD',
  scalar: 'scalar',
};

/** The engine writes "Attic (https://…)". In a sentence the name is enough. */
export function withoutAddresses(text: string): string {
  return text.replace(/ \(https?:\/\/[^\s)]*\)/g, '');
}

/** Completes "survives …". */
export function lossOf(providers: number): string {
  return `the loss of any ${providers === 1 ? 'one provider' : count(providers, 'provider')}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function formatFactor(factor: number): string {
  return `${Number(factor.toFixed(2))}×`;
}
