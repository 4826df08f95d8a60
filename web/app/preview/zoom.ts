export interface Point {
  x: number;
  y: number;
}

/** A scale of 1 fits the frame. Points count in pixels from the frame's middle. */
export interface Zoom extends Point {
  scale: number;
}

/** Widths as `x` and heights as `y`. The picture's are those at a scale of 1. */
export interface Sizes {
  frame: Point;
  picture: Point;
  mostScale: number;
}

export const FITTED: Zoom = { scale: 1, x: 0, y: 0 };

/** Scales by `factor`, and brings the part of the picture that was at `from` to `to`, as far as its edges allow. */
export function moved(zoom: Zoom, sizes: Sizes, factor: number, from: Point, to = from): Zoom {
  const scale = Math.max(1, Math.min(sizes.mostScale, zoom.scale * factor));
  const along = (axis: keyof Point): number => {
    const room = Math.max(0, (sizes.picture[axis] * scale - sizes.frame[axis]) / 2);
    const wanted = to[axis] - ((from[axis] - zoom[axis]) * scale) / zoom.scale;
    return Math.max(-room, Math.min(room, wanted)) || 0;
  };
  return { scale, x: along('x'), y: along('y') };
}

/** The middle of one or two fingers, and how far apart they are. */
export function gripOf([one, other = one]: [Point, Point?]): Point & { spread: number } {
  const spread = Math.hypot(one.x - other.x, one.y - other.y) || 1;
  return { x: (one.x + other.x) / 2, y: (one.y + other.y) / 2, spread };
}
