import { type ReactNode, useId, useState } from 'react';
import { type Clash, type ClashChoice, count, formatBytes, splitPath } from '../../engine/index.ts';
import { keyOfEntry, nameOfFolder } from '../files/places.ts';
import { Dialog } from '../parts/dialog.tsx';
import { RadioChoice } from '../parts/radio-choice.tsx';
import { formatTime, quoted } from '../words.ts';

/** By the key of the place that is wanted. */
export type Choices = ReadonlyMap<string, ClashChoice>;

interface Props {
  clashes: Clash[];
  /** The clashes where the vault's file is newer. An answer for all the others never replaces one. */
  newer: ReadonlySet<Clash>;
  onAnswer(choices: Choices | undefined): void;
}

function optionsFor({ type, canMerge }: Clash): [ClashChoice, string, string][] {
  const merging: [ClashChoice, string, string] =
    type === 'folder'
      ? ['new-version', 'Merge the folders', 'Files of the same name become new versions.']
      : ['new-version', 'New version', 'What is there now stays, as an earlier version.'];
  return [
    ...(canMerge ? [merging] : []),
    ['keep-both', 'Keep both', 'This one gets a number added to its name.'],
    ['skip', 'Skip', 'What is there now is left as it is.'],
  ];
}

/** Asks about one clash after another. */
export function ClashDialog({ clashes, newer, onAnswer }: Props): ReactNode {
  const [{ open, choices }, setState] = useState({ open: clashes, choices: new Map() as Choices });
  const [requests, setRequests] = useState<Record<'usual' | 'newer', ClashChoice>>({
    usual: 'new-version',
    newer: 'keep-both',
  });
  const [isForAll, setForAll] = useState(false);
  const form = useId();
  const clash = open[0] as Clash;
  const { existing } = clash;
  const kind = newer.has(clash) ? 'newer' : 'usual';
  const request = requests[kind];
  const choice = request === 'new-version' && !clash.canMerge ? 'keep-both' : request;
  const decide = (): void => {
    const mayReplace = (it: Clash): boolean => it.canMerge && (kind === 'newer' || !newer.has(it));
    const isSettled = (it: Clash): boolean =>
      it === clash || (isForAll && (choice !== 'new-version' || mayReplace(it)));
    const made = new Map(choices);
    for (const it of open.filter(isSettled)) made.set(keyOfEntry(it), choice);
    const rest = open.filter((it) => !isSettled(it));
    if (rest.length === 0) onAnswer(made);
    else setState({ open: rest, choices: made });
  };
  return (
    <Dialog
      title={<span aria-live="polite">{quoted(existing.name)} is already there</span>}
      onClose={() => onAnswer(undefined)}
      actions={
        <button type="submit" form={form} className="button primary">
          Continue
        </button>
      }
    >
      <p>
        {quoted(nameOfFolder(splitPath(existing.path).folder))} has a {existing.type} of this name
        {existing.type === 'file' &&
          `: ${formatBytes(existing.size)}, modified ${formatTime(existing.modified)}`}
        .
      </p>
      {kind === 'newer' && (
        <p>
          <strong>The one in the vault is newer.</strong> It may have changes that your file lacks.
        </p>
      )}
      <form
        id={form}
        className="stack tight"
        onSubmit={(event) => {
          event.preventDefault();
          decide();
        }}
      >
        {optionsFor(clash).map(([value, title, effect]) => (
          <RadioChoice
            key={value}
            title={title}
            detail={effect}
            name="choice"
            checked={value === choice}
            onChange={() => setRequests({ ...requests, [kind]: value })}
          />
        ))}
        {open.length > 1 && (
          <label className="check">
            <input type="checkbox" checked={isForAll} onChange={() => setForAll(!isForAll)} />
            Apply to all {count(open.length, 'clash', 'clashes')}
          </label>
        )}
      </form>
    </Dialog>
  );
}
