/** A trend small enough for a table's cell. Put the figure that matters beside it. */
export function Sparkline({ values }: { values: number[] }) {
  const most = Math.max(1, ...values);
  const step = 80 / Math.max(1, values.length - 1);
  const points = values
    .map((value, index) => `${index * step},${19 - (value / most) * 18}`)
    .join(" ");
  return (
    <svg
      aria-hidden="true"
      viewBox="0 0 80 20"
      className={`h-5 w-20 ${values.some(Boolean) ? "text-accent" : "text-edge"}`}
    >
      <polygon points={`0,20 ${points} 80,20`} fill="currentColor" opacity={0.12} />
      <polyline
        points={points}
        fill="none"
        stroke="currentColor"
        strokeWidth={1.25}
        strokeLinejoin="round"
      />
    </svg>
  );
}
