type Linked = { name: string; after: string[] };
export type Cell = { column: number; row: number };

// Lanes grow with the square of the steps, and a graph this large is not read edge by edge.
const MOST_STEPS_WITH_LANES = 100;

/** The cell in which a step's edges cross a later column, so that they pass behind no other. */
const laneOf = (step: string, column: number) => `${step} ${column}`;

/**
 * Each step goes one column after its last parent, near its parents' rows. Columns are centred on
 * row 0. The steps come with parents first.
 */
export function layOut(steps: Linked[]): Map<string, Cell> {
  const cells = new Map<string, Cell>();
  const columns: Linked[][] = [];
  const columnOf = (name: string) => cells.get(name)?.column ?? 0;

  function put(name: string, after: string[], column: number) {
    cells.set(name, { column, row: 0 });
    columns[column] ??= [];
    columns[column].push({ name, after });
  }

  function lead(parent: string, column: number): string {
    if (columnOf(parent) === column || steps.length > MOST_STEPS_WITH_LANES) return parent;
    const lane = laneOf(parent, column);
    if (!cells.has(lane)) put(lane, [lead(parent, column - 1)], column);
    return lane;
  }

  for (const { name, after } of steps) {
    const before = Math.max(-1, ...after.map(columnOf));
    const leads = after.map((parent) => lead(parent, before));
    put(name, leads, before + 1);
  }
  const pull = ({ after }: Linked) =>
    after.reduce((sum, name) => sum + (cells.get(name)?.row ?? 0) / after.length, 0);
  for (const [column, members] of columns.entries()) {
    for (const [place, { name }] of members.sort((a, b) => pull(a) - pull(b)).entries()) {
      cells.set(name, { column, row: place - (members.length - 1) / 2 });
    }
  }
  return cells;
}

/** The lanes between a parent and its child, from left to right. */
export function lanesBetween(cells: Map<string, Cell>, parent: string, child: string): Cell[] {
  const lanes = [];
  for (let column = cells.get(child)?.column ?? 0; ; column--) {
    const lane = cells.get(laneOf(parent, column - 1));
    if (!lane) return lanes.reverse();
    lanes.push(lane);
  }
}
