import { FileKey } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  MAX_PROVIDERS_FILE_BYTES,
  messageOf,
  type ProvidersFile,
  parseProvidersFile,
} from '../../engine/index.ts';
import { FileButton } from '../parts/file-button.tsx';
import { useAction } from '../state/use-action.ts';

interface Props {
  label: string;
  isPrimary?: boolean;
  isSmall?: boolean;
  /** What it throws is shown. */
  onKit(kit: ProvidersFile): void | Promise<void>;
}

/** Takes a recovery kit from a file. */
export function KitButton({ onKit, ...look }: Props): ReactNode {
  const { error, run } = useAction();
  const read = ([file]: File[]): Promise<void> =>
    run(async () => {
      if (!file) return;
      // One byte past the limit is enough to refuse a huge file that was picked by mistake.
      const bytes = await file.slice(0, MAX_PROVIDERS_FILE_BYTES + 1).arrayBuffer();
      await onKit(parseProvidersFile(new Uint8Array(bytes)));
    });
  return (
    <>
      <FileButton icon={FileKey} {...look} onFiles={read} />
      {error !== undefined && (
        <p className="text-bad" role="alert">
          {messageOf(error)}
        </p>
      )}
    </>
  );
}
