import {
  type Coding,
  type CodingRequest,
  type Layout,
  LayoutError,
  type SchemeId,
  StrewError,
  type Vault,
} from '../../engine/index.ts';

/** A coding as it stands in the picker's fields, which may be empty or impossible. */
export type Draft = { scheme: SchemeId } & Record<keyof Layout, string>;

export type CodingResult =
  | { coding: Coding; reason?: undefined }
  | { coding?: undefined; reason: string; nearest: Coding | undefined };

export function draftOf({ scheme, k, r, z }: Coding): Draft {
  return { scheme, k: String(k), r: String(r), z: String(z) };
}

export function tryCoding(vault: Vault, request: CodingRequest): CodingResult {
  try {
    return { coding: vault.chooseCoding(request) };
  } catch (error) {
    if (error instanceof LayoutError) return { reason: error.reason, nearest: error.nearest };
    if (error instanceof StrewError) return { reason: error.message, nearest: undefined };
    throw error;
  }
}

export function tryDraft(vault: Vault, { scheme, ...fields }: Draft): CodingResult {
  const empty = Object.entries(fields).find(([, text]) => text === '');
  if (empty) return { reason: `Enter a number for ${empty[0]}.`, nearest: undefined };
  return tryCoding(vault, {
    scheme,
    k: Number(fields.k),
    r: Number(fields.r),
    z: Number(fields.z),
  });
}
