import { formatOf } from '../preview/kinds.ts';

interface Named {
  name: string;
  size?: number;
  link?: string | undefined;
}

/** Undefined for a folder, and for a file that gets no thumbnail. Only a page can draw an SVG. */
export function photoKindOf({ name, size, link }: Named): 'image' | 'video' | undefined {
  if (!size || link !== undefined) return undefined;
  const { kind, type } = formatOf(name);
  return (kind === 'image' && type !== 'image/svg+xml') || kind === 'video' ? kind : undefined;
}
