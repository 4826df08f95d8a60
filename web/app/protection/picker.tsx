import './picker.css';
import { type ReactNode, useCallback, useState } from 'react';
import type { Chunking } from '../../engine/index.ts';
import { type Coding, formatLayout, schemeById } from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Notice } from '../parts/notice.tsx';
import { useAction } from '../state/use-action.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { useUploads } from '../transfers/uploads.ts';
import { ChunkingFields } from './chunking-fields.tsx';
import { CodingFacts } from './coding-facts.tsx';
import { draftOf, tryDraft } from './draft.ts';
import { LayoutFields } from './layout-fields.tsx';
import { SchemeChoices } from './scheme-choices.tsx';

export function Picker({ onClose }: { onClose(): void }): ReactNode {
  const vault = useVault();
  const uploads = useUploads();
  const [draft, setDraft] = useState(() => draftOf(uploads.nextCoding.get() ?? vault.coding));
  const { isBusy, error, run } = useAction();
  const result = tryDraft(vault, draft);
  const { coding } = result;
  const scheme = schemeById(draft.scheme);
  const adopt = (chosen: Coding): void => setDraft(draftOf(chosen));
  const zone = useLoaded(useCallback(() => vault.zones.current(), [vault]));
  const [changed, setChanged] = useState<Chunking | undefined>(uploads.nextCoding.get()?.chunking);
  const isChunked = scheme.deduplication === 'chunks';
  const chunking = isChunked ? changed : undefined;
  const shownChunking = isChunked ? (changed ?? zone.value?.chunking) : undefined;
  const save = async (chosen: Coding): Promise<void> => {
    if (chunking) await vault.zones.setChunking(chunking);
    await uploads.setCoding(chosen);
    onClose();
  };
  const actions = (
    <>
      <button
        type="button"
        className="button"
        disabled={!coding || isBusy}
        onClick={() => {
          uploads.nextCoding.set(coding && { ...coding, chunking });
          onClose();
        }}
      >
        Use for the next upload only
      </button>
      <button
        type="button"
        className="button primary"
        disabled={!coding || isBusy}
        onClick={() => coding && run(() => save(coding))}
      >
        {isBusy ? 'Saving…' : 'Use for all new files'}
      </button>
    </>
  );
  return (
    <Dialog title="How should new files be protected?" isWide actions={actions} onClose={onClose}>
      <div className="picker">
        <SchemeChoices vault={vault} chosen={draft.scheme} onChoose={adopt} />
        <div className="picker-detail">
          <div>
            <h3>{scheme.title}</h3>
            <p>{scheme.summary}</p>
          </div>
          {result.coding ? (
            <CodingFacts vault={vault} coding={result.coding} />
          ) : (
            <Refusal {...result} onAdopt={adopt} />
          )}
          {shownChunking && <ChunkingFields chunking={shownChunking} onChange={setChanged} />}
          <LayoutFields draft={draft} providers={vault.limits.providers} onChange={setDraft} />
        </div>
      </div>
      <FailureNotice title="The choice could not be saved" error={error} />
    </Dialog>
  );
}

interface RefusalProps {
  reason: string;
  nearest: Coding | undefined;
  onAdopt(coding: Coding): void;
}

function Refusal({ reason, nearest, onAdopt }: RefusalProps): ReactNode {
  return (
    <Notice tone="bad" title="This layout cannot work">
      <p>{reason}</p>
      {nearest && (
        <button type="button" className="button small" onClick={() => onAdopt(nearest)}>
          Use the nearest: {formatLayout(nearest)}
        </button>
      )}
    </Notice>
  );
}
