import { type ReactNode, useId, useState } from 'react';
import { describeEnforcement, formatDay, type LinkPlan } from '../../engine/index.ts';
import { withoutAddresses } from '../words.ts';

const ON_A_DAY = 'day';
const CHOICES = {
  '': 'Never',
  '1h': 'In an hour',
  '1d': 'In a day',
  '7d': 'In a week',
  '30d': 'In 30 days',
  [ON_A_DAY]: 'At the end of a day…',
};

/** Its form gets the field "expires": what `links.create` takes, or "" for never. */
export function ExpiryField({ plan }: { plan: LinkPlan | undefined }): ReactNode {
  const [choice, setChoice] = useState('');
  const id = useId();
  const notEnforcedBy = plan?.chosen.filter((it) => !it.enforcesExpiry).map(({ label }) => label);
  return (
    <>
      <div className="field">
        <label htmlFor={id}>Expires</label>
        <select
          id={id}
          name={choice === ON_A_DAY ? undefined : 'expires'}
          value={choice}
          onChange={({ target }) => setChoice(target.value)}
        >
          {Object.entries(CHOICES).map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      </div>
      {choice === ON_A_DAY && (
        <label className="field">
          Last day
          <input type="date" name="expires" required min={formatDay(Date.now())} />
        </label>
      )}
      <small aria-live="polite">
        {choice !== '' && notEnforcedBy && withoutAddresses(describeEnforcement(notEnforcedBy))}
      </small>
    </>
  );
}
