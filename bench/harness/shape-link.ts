import type { TryOut } from '../../e2e/support/strew.ts';
import type { LinkShape } from '../../web/platform/try-out.ts';

/** Emulates a link, and returns a providers file with the nodes' addresses behind it. */
export async function shapeLink(tryOut: TryOut, shape: LinkShape): Promise<string> {
  const secret = new URLSearchParams(new URL(tryOut.url).hash.slice(1)).get('secret');
  const response = await fetch(`${tryOut.origin}/api/try-out/link`, {
    method: 'PUT',
    headers: { authorization: `Bearer ${secret}`, 'content-type': 'application/json' },
    body: JSON.stringify(shape),
  });
  if (!response.ok) throw new Error(`The link could not be shaped: ${await response.text()}`);
  return response.text();
}
