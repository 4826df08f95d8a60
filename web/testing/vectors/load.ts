import { readFileSync } from 'node:fs';
import type { SchemeId } from '../../engine/schemes/registry.ts';
import type { Vector } from './vector.ts';

export function vectorFile(scheme: SchemeId): URL {
  return new URL(`${scheme}.json`, import.meta.url);
}

export function loadVectors(scheme: SchemeId): Vector[] {
  return JSON.parse(readFileSync(vectorFile(scheme), 'utf8'));
}
