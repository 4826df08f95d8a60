import { type ReactNode, useId, useState } from 'react';
import { linkToHistory } from '../state/address.ts';

const MINUTE_MS = 60_000;

/** As a datetime-local input has it: to the minute, in this device's time zone. */
function fieldValueOf(time: number): string {
  const local = time - new Date(time).getTimezoneOffset() * MINUTE_MS;
  return new Date(local).toISOString().slice(0, 'YYYY-MM-DDThh:mm'.length);
}

/** Leads to `path` as it was at the end of the chosen minute. */
export function TimeForm({ path, since }: { path: string; since: number }): ReactNode {
  const [typed, setTyped] = useState(() => fieldValueOf(Date.now()));
  const id = useId();
  return (
    <form
      className="field time-form"
      onSubmit={(event) => {
        event.preventDefault();
        const time = Math.min(Date.now(), new Date(typed).getTime() + MINUTE_MS - 1);
        location.hash = linkToHistory(path, String(time));
      }}
    >
      <label htmlFor={id}>Go back to</label>
      <input
        id={id}
        type="datetime-local"
        required
        min={fieldValueOf(Math.min(since, Date.now()))}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <button type="submit" className="button small">
        Show
      </button>
    </form>
  );
}
