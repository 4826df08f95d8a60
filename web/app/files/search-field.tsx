import './files.css';
import { Search, X } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { useCommandKeys } from '../list/keys.ts';
import { IconButton } from '../parts/icon-button.tsx';
import {
  goTo,
  linkToSearch,
  readAddressPart,
  replaceAddress,
  useAddressPart,
} from '../state/address.ts';

const LONGEST_QUERY = 1024;

/** Starting a search and ending it are steps for Back. The letters between are not. */
function searchFor(text: string): void {
  const isTypingOn = text !== '' && readAddressPart('search') !== '';
  if (isTypingOn) replaceAddress(linkToSearch(text));
  else if (text !== readAddressPart('search')) goTo(linkToSearch(text));
}

export function SearchField(): ReactNode {
  const text = useAddressPart('search');
  const field = useRef<HTMLInputElement>(null);
  useCommandKeys([{ keys: ['/', 'Mod+K'], run: () => field.current?.select() }]);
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
        onChange={({ target }) => searchFor(target.value)}
        onKeyDown={(event) => {
          const { key, nativeEvent, currentTarget } = event;
          if (nativeEvent.isComposing || !['Escape', 'Enter', 'ArrowDown'].includes(key)) return;
          event.preventDefault();
          currentTarget.blur();
          if (key === 'Escape') searchFor('');
          else document.querySelector<HTMLElement>('[role=grid]')?.focus({ preventScroll: true });
        }}
      />
      {text !== '' && (
        <IconButton
          icon={X}
          label="Clear the search"
          onClick={() => {
            searchFor('');
            field.current?.focus();
          }}
        />
      )}
    </search>
  );
}
