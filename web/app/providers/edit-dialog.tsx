import { type FormEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import {
  describeProvider,
  FailedProbeError,
  messageOf,
  type ProviderConfig,
  type ProviderEdit,
  parseProvider,
} from '../../engine/index.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Notice } from '../parts/notice.tsx';
import { ProbeResult } from '../setup/probe-result.tsx';
import { OFFERED_TYPES } from '../setup/provider-fields.ts';
import { Field } from '../setup/provider-form.tsx';
import { useAction } from '../state/use-action.ts';
import { withoutAddresses } from '../words.ts';

const FULL_PATH = /^([a-z]:)?[\\/]/i;

interface Props {
  config: ProviderConfig;
  /** Tests and saves, and gives any warnings. What it throws is shown, and what was typed stays. */
  onSave(edit: ProviderEdit, signal: AbortSignal): Promise<string[]>;
  onClose(): void;
  children?: ReactNode;
}

export function EditDialog({ config, onSave, onClose, children }: Props): ReactNode {
  const [problems, setProblems] = useState<Record<string, string>>({});
  const [warnings, setWarnings] = useState<string[]>([]);
  const { isBusy, error, run } = useAction();
  const testing = useRef<AbortController>(undefined);
  useEffect(() => () => testing.current?.abort(), []);
  const formId = useId();
  const provider = describeProvider(config);
  const before: Record<string, string | undefined> = { ...config };
  // A stored secret is not put on the page: an empty field keeps it.
  const fields = (OFFERED_TYPES.find(({ id }) => id === config.type)?.fields ?? []).map((field) => {
    if (field.name === 'path') return { ...field, hint: 'Where the folder is now, on the host.' };
    return field.isSecret ? { ...field, example: 'Unchanged' } : field;
  });

  const save = async (form: HTMLFormElement): Promise<void> => {
    const typed = new FormData(form);
    const after = new Map(Object.entries(config));
    for (const { name, isSecret } of fields) {
      const text = String(typed.get(name));
      if (text.trim() !== '') after.set(name, text);
      else if (!isSecret) after.delete(name);
    }
    const parsed = parseProvider(Object.fromEntries(after));
    setProblems('problems' in parsed ? parsed.problems : {});
    if ('problems' in parsed) return;
    // The browser's kit must work from any folder, and only the host knows where it runs.
    if (parsed.config.type === 'folder' && !FULL_PATH.test(parsed.config.path))
      return setProblems({ path: 'must be the full path' });
    testing.current = new AbortController();
    const found = await onSave({ provider, config: parsed.config }, testing.current.signal);
    if (found.length === 0) onClose();
    setWarnings(found);
  };
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    if (!isBusy) void run(() => save(event.currentTarget));
  };

  if (warnings.length > 0) {
    return (
      <Dialog key="saved" title="The change is saved" closeLabel="Close" onClose={onClose}>
        {warnings.map((warning) => (
          <p key={warning}>{warning.replace('(repair --refill)', 'under Health')}</p>
        ))}
      </Dialog>
    );
  }
  return (
    <Dialog
      isWide
      title={
        <>
          Edit <bdi>{withoutAddresses(provider)}</bdi>
        </>
      }
      onClose={onClose}
      actions={
        <button type="submit" form={formId} className="button primary" aria-disabled={isBusy}>
          {isBusy ? 'Testing…' : 'Test and save'}
        </button>
      }
    >
      <p>
        For a new name, address or key. Strew tests that it is still the same provider, and moves no
        data.
      </p>
      <form
        id={formId}
        className="provider-form"
        autoComplete="off"
        aria-busy={isBusy}
        onSubmit={submit}
      >
        <div className="field-grid">
          {fields.map((field) => (
            <Field
              key={field.name}
              field={field}
              initial={field.isSecret ? undefined : before[field.name]}
              mayBeEmpty={field.isSecret}
              problem={problems[field.name]}
              isBusy={isBusy}
            />
          ))}
        </div>
        {error instanceof FailedProbeError ? (
          <ProbeResult report={error.report} />
        ) : (
          error !== undefined && (
            <Notice tone="bad" title="Nothing was changed">
              <p>{withoutAddresses(messageOf(error))}</p>
            </Notice>
          )
        )}
      </form>
      {children}
    </Dialog>
  );
}
