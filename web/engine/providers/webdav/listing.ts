import { XMLParser } from 'fast-xml-parser';
import * as v from 'valibot';

const parser = new XMLParser({
  parseTagValue: false,
  removeNSPrefix: true,
  isArray: (tag) => tag === 'response',
});

const Multistatus = v.object({
  multistatus: v.object({ response: v.array(v.object({ href: v.string() })) }),
});

/** The names in a folder, from the reply to a PROPFIND. Undefined for anything but a whole listing. */
export function parseListing(text: string): string[] | undefined {
  // No server defines entities, and they could blow a short reply up.
  if (text.includes('<!DOCTYPE') || !/multistatus>\s*$/.test(text.slice(-100))) return undefined;
  try {
    const { response } = v.parse(Multistatus, parser.parse(text, true)).multistatus;
    // Behind a proxy the paths may start otherwise than the one that was asked for.
    const paths = response.map(({ href }) =>
      new URL(href, 'http://server').pathname.split('/').filter(Boolean),
    );
    const own = paths.reduce((least, path) => Math.min(least, path.length), Infinity);
    return paths.flatMap((path) => path.slice(own, own + 1));
  } catch {
    return undefined;
  }
}
