import { PROVIDER_TYPES, type ProviderFormField } from '../../engine/index.ts';

export interface ProviderField extends ProviderFormField {
  isSecret?: boolean;
}

/** A type of provider that the page offers. */
export interface OfferedType {
  id: string;
  title: string;
  examples: string;
  fields: ProviderField[];
  /** Whether a page reaches it only through "strew serve". */
  needsHost: boolean;
}

const NAME: ProviderField = { name: 'name', label: 'Name', example: 'Attic', isOptional: true };

/** By title. */
export const OFFERED_TYPES: OfferedType[] = PROVIDER_TYPES.flatMap(
  ({ id, form, secrets, open }) => {
    if (!form) return [];
    const fields = form.fields.map((field) => ({
      ...field,
      isSecret: secrets.some((name) => name === field.name),
    }));
    const { title, examples } = form;
    return { id, title, examples, fields: [...fields, NAME], needsHost: !open };
  },
).sort((a, b) => a.title.localeCompare(b.title, 'en'));
