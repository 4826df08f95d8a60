import { type Static, Type } from 'typebox';

/** In 10^6 bits a second of TCP payload. Null is unlimited. */
const Rate = Type.Union([Type.Number({ minimum: 0.01, maximum: 100_000 }), Type.Null()]);

export const LinkShape = Type.Object({
  /** Shared by all providers. */
  upMbit: Rate,
  downMbit: Rate,
  /** One for each node, in order. */
  providers: Type.Array(
    Type.Object({
      upMbit: Rate,
      downMbit: Rate,
      roundTripMs: Type.Number({ minimum: 0, maximum: 5000 }),
    }),
  ),
});

export type LinkShape = Static<typeof LinkShape>;
