import './files.css';
import { Search, X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { useCommandKeys } from '../list/keys.ts';
import { IconButton } from '../parts/icon-button.tsx';
import { linkWith, onAddressChange, readAddressPart } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { useFilesView } from './files-view.ts';

const LONGEST_QUERY = 1024;

export function SearchField(): ReactNode {
  const { query } = useFilesView();
  const text = useStore(query);
  const field = useRef<HTMLInputElement>(null);
  useCommandKeys([{ keys: ['/', 'Mod+K'], run: () => field.current?.select() }]);
  useEffect(() => {
    let folder = readAddressPart('folder');
    // Any navigation ends the search, except the switch to the files page that shows its results.
    return onAddressChange(() => {
      if (readAddressPart('view') !== '' || readAddressPart('folder') !== folder) query.set('');
      folder = readAddressPart('folder');
    });
  }, [query]);
  return (
    <search className="search-field">
      <Search size={17} />
      <input
        ref={field}
        type="search"
        aria-label="Search all files"
        placeholder="Search all files"
        // The browser would keep the words among its suggestions, or send them off to be checked.
        autoComplete="off"
        spellCheck={false}
        maxLength={LONGEST_QUERY}
        value={text}
        onChange={({ target }) => {
          query.set(target.value);
          if (readAddressPart('view') !== '') location.hash = linkWith('view', '');
        }}
        onKeyDown={(event) => {
          const { key, nativeEvent, currentTarget } = event;
          if (nativeEvent.isComposing || !['Escape', 'Enter', 'ArrowDown'].includes(key)) return;
          event.preventDefault();
          currentTarget.blur();
          if (key === 'Escape') query.set('');
          else document.querySelector<HTMLElement>('[role=grid]')?.focus({ preventScroll: true });
        }}
      />
      {text !== '' && (
        <IconButton
          icon={X}
          label="Clear the search"
          onClick={() => {
            query.set('');
            field.current?.focus();
          }}
        />
      )}
    </search>
  );
}
