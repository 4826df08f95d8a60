import * as v from 'valibot';
import { slotId, ZONE_VERSION, zoneFields } from '../catalog/index.ts';
import { messageOf, newerFormat, StrewError } from '../errors.ts';
import { checkFields, parseJson } from '../format/index.ts';
import { MAX_PIECES } from '../schemes/index.ts';
import { MIB, utf8 } from '../util/index.ts';

export const MAX_ZONE_FILE_BYTES = MIB;
const FORMAT = 'strew zone';

const envelope = v.object({ format: v.literal(FORMAT), version: v.number() });
const fileSchema = v.object({
  format: v.literal(FORMAT),
  ...zoneFields,
  providers: v.pipe(
    v.array(v.object({ id: slotId, address: v.pipe(v.string(), v.nonEmpty()) })),
    v.maxLength(MAX_PIECES),
  ),
});

/** It holds the zone's secret, and no credential. */
export type ZoneFile = Omit<v.InferOutput<typeof fileSchema>, 'format'>;

export function formatZoneFile(file: ZoneFile): string {
  return `${JSON.stringify({ format: FORMAT, ...file }, null, 2)}\n`;
}

export function parseZoneFile(text: string): ZoneFile {
  if (text.length > MAX_ZONE_FILE_BYTES) throw invalid('it is larger than 1 MiB');
  const json = orInvalid(() => parseJson(utf8(text)));
  if (!v.is(envelope, json)) throw invalid('it is not a zone that Strew exported');
  if (json.version > ZONE_VERSION) throw newerFormat('The zone file', json.version);
  const { format: _, ...file } = orInvalid(() => checkFields(fileSchema, json));
  const { k, r, providers } = file;
  if (providers.length !== k + r) throw invalid(`it must list ${k + r} providers, as k + r says`);
  if (new Set(providers.map(({ id }) => id)).size < providers.length) {
    throw invalid('it lists a provider twice');
  }
  return file;
}

function orInvalid<Value>(read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

function invalid(reason: string): StrewError {
  return new StrewError('invalid', `The zone file cannot be used: ${reason}.`);
}
