import { Download, Trash2 } from 'lucide-react';
import { memo, type ReactNode, useCallback } from 'react';
import type { Entry } from '../../engine/index.ts';
import { count, formatBytes } from '../../engine/util/text.ts';
import type { Survey, Totals } from '../drive/survey.ts';
import { linkWith } from '../state/address.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { EntryIcon } from './entry-icon.tsx';
import { HealthBadge } from './health-badge.tsx';

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export interface RowActions {
  survey: Survey;
  onDownload(entry: Entry): void;
  onRemove(entry: Entry): void;
}

type Props = RowActions & { entry: Entry; rowIndex: number };

export const FileRow = memo(function FileRow(props: Props): ReactNode {
  const { entry, rowIndex, survey, onDownload, onRemove } = props;
  const { value: totals } = useLoaded(useCallback(() => survey.totalsOf(entry), [survey, entry]));
  const bytes = entry.type === 'file' ? entry.size : totals?.bytes;
  const size = bytes === undefined ? '' : formatBytes(bytes);
  const health = totals && <HealthBadge totals={totals} />;
  const name = <bdi title={entry.name}>{entry.name}</bdi>;
  return (
    <tr aria-rowindex={rowIndex}>
      <td>
        <div className="entry">
          <EntryIcon entry={entry} />
          <div className="entry-text">
            {entry.type === 'folder' ? <a href={linkWith('folder', entry.path)}>{name}</a> : name}
            <small>
              {entry.type === 'folder' && totals && count(totals.files, 'file')}
              <span className="narrow-only">{size}</span>
              <span className="narrow-only">{health}</span>
            </small>
          </div>
        </div>
      </td>
      <td className="column-size">{size}</td>
      <td className="column-modified">{formatTime(entry.modified)}</td>
      <td className="column-scheme">{totals && schemeOf(totals)}</td>
      <td className="column-health">{health}</td>
      <td className="column-actions">
        <button
          type="button"
          className="icon-button"
          aria-label={`Download ${entry.name}`}
          title={entry.type === 'folder' ? 'Download as a ZIP' : 'Download'}
          onClick={() => onDownload(entry)}
        >
          <Download size={17} />
        </button>
        <button
          type="button"
          className="icon-button"
          aria-label={`Remove ${entry.name}`}
          title="Remove"
          onClick={() => onRemove(entry)}
        >
          <Trash2 size={17} />
        </button>
      </td>
    </tr>
  );
});

function schemeOf({ schemes }: Totals): string {
  return schemes.size > 1 ? 'mixed' : ([...schemes][0] ?? '–');
}

/** A file system can report a time that no Date holds. */
function formatTime(milliseconds: number): string {
  const date = new Date(milliseconds);
  return Number.isNaN(date.getTime()) ? '–' : dates.format(date);
}
