import * as v from 'valibot';
import { StrewError } from '../../../engine/errors.ts';
import { formatBytes, quote } from '../../../engine/util/index.ts';
import { type LabReport, REPORT_FORMAT, REPORT_VERSION, ReportSchema } from '../../report.ts';

/** A run of every device, link, scheme and operation exports about 1 MB. */
export const MAX_REPORT_BYTES = 5_000_000;
const NEXT_STEP = 'Choose a file made by “Export JSON”.';

const Heading = v.object({ format: v.literal(REPORT_FORMAT), version: v.optional(v.unknown()) });

/** Rejects with a sentence that names the file and what is wrong with it. */
export async function readReport(file: File): Promise<LabReport> {
  const refusal = (cause: string) => new StrewError('invalid', `${quote(file.name)} ${cause}`);
  if (file.size === 0) throw refusal(`is empty. ${NEXT_STEP}`);
  if (file.size > MAX_REPORT_BYTES) {
    const limit = formatBytes(MAX_REPORT_BYTES);
    throw refusal(`is larger than ${limit}, the limit for an export. ${NEXT_STEP}`);
  }
  // Decoding drops a byte-order mark.
  const text = await file.arrayBuffer().then(
    (bytes) => new TextDecoder().decode(bytes),
    () => Promise.reject(refusal('could not be read. It may have been moved or changed.')),
  );
  const json = v.safeParse(v.pipe(v.string(), v.parseJson()), text);
  if (!json.success) throw refusal(`is not JSON, or was cut short. ${NEXT_STEP}`);
  if (!v.is(Heading, json.output)) {
    throw refusal(`is JSON, but not an export of the lab. ${NEXT_STEP}`);
  }
  const { version } = json.output;
  if (typeof version === 'number' && version > REPORT_VERSION) {
    throw refusal(
      `comes from a newer Strew: its format is version ${version}, and this page reads version ${REPORT_VERSION}. Update Strew to load it.`,
    );
  }
  const parsed = v.safeParse(ReportSchema, json.output, { abortEarly: true });
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  const fault = issue.input === undefined ? 'is missing' : 'has a value that cannot be right';
  throw refusal(`is damaged: ${v.getDotPath(issue)} ${fault}. Export it again.`);
}
