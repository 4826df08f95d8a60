// The "legacy" build is the one that runs on phones more than a few months old.
import {
  GlobalWorkerOptions,
  getDocument,
  PDFDataRangeTransport,
  type PDFDocumentProxy,
  version,
} from 'pdfjs-dist/legacy/build/pdf.mjs';
import { readBytes } from '../../platform/readable-file.ts';
import { checkSize, Unshowable, type ViewerProps } from './viewer.ts';

/** PDF.js reserves the file's whole length, though it fetches only the pages that are looked at. */
const MOST_BYTES = 1_000_000_000;
const RANGE_BYTES = 512 * 1024;
/** What PDF.js calls a document that it has read and cannot make sense of. */
const MALFORMED = ['InvalidPDFException', 'UnknownErrorException'];
const WRONG_PASSWORD = 2;

export interface PasswordAsk {
  wasWrong: boolean;
  answer(password: string): void;
}

/** Only the part of PDF.js that draws is loaded. A document's scripts, forms and links need others. */
export async function openPdf(
  { file, onError }: Pick<ViewerProps, 'file' | 'onError'>,
  onPassword: (ask: PasswordAsk) => void,
  signal: AbortSignal,
): Promise<PDFDocumentProxy> {
  checkSize(file, MOST_BYTES, 'PDF files');
  const range = new PDFDataRangeTransport(file.size, null);
  range.requestDataRange = (offset, end) => {
    readBytes(file, { offset, length: end - offset }, signal)
      .then((bytes) => signal.aborted || range.onDataRange(offset, bytes))
      .catch((error) => signal.aborted || onError(error));
  };
  const files = new URL(`assets/pdfjs-${version}/`, document.baseURI).href;
  GlobalWorkerOptions.workerSrc = `${files}worker.js`;
  const task = getDocument({
    range,
    rangeChunkSize: RANGE_BYTES,
    disableAutoFetch: true,
    disableStream: true,
    isEvalSupported: false,
    enableXfa: false,
    cMapUrl: `${files}cmaps/`,
    iccUrl: `${files}iccs/`,
    standardFontDataUrl: `${files}standard_fonts/`,
    wasmUrl: `${files}wasm/`,
  });
  task.onPassword = (answer: PasswordAsk['answer'], reason: number) =>
    onPassword({ answer, wasWrong: reason === WRONG_PASSWORD });
  signal.addEventListener('abort', () => void task.destroy().catch(() => {}));
  return task.promise.catch((error) => {
    throw MALFORMED.includes(error?.name)
      ? new Unshowable('This is not a PDF that can be read here')
      : error;
  });
}
