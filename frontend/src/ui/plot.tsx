import { Area, Bar, CartesianGrid, ComposedChart, Line, Tooltip, XAxis, YAxis } from "recharts";
import { formatClock, formatCompact, formatCount } from "@/lib/format";
import type { ChartProps, Series } from "./chart";
import { colorOf } from "./tone";

const AXIS = {
  tick: { fill: "var(--color-muted)", fontSize: 11 },
  tickLine: false,
  axisLine: false,
};

const TOOLTIP = {
  background: "var(--color-surface)",
  border: "1px solid var(--color-edge)",
  borderRadius: 8,
  padding: "6px 10px",
  fontSize: 12,
};

export default function Plot({
  label,
  kind,
  data,
  series,
  height,
  formatAt = formatClock,
  formatValue,
}: Omit<ChartProps, "series"> & { series: Required<Series>[] }) {
  const rows = data.map((row) => ({ ...row, at: new Date(row.at).getTime() }));
  return (
    <ComposedChart
      responsive
      width="100%"
      height={height}
      data={rows}
      aria-label={label}
      margin={{ top: 6, right: 4 }}
      barCategoryGap="15%"
    >
      <CartesianGrid vertical={false} stroke="var(--color-line)" />
      <XAxis
        {...AXIS}
        dataKey="at"
        type={kind === "bar" ? "category" : "number"}
        domain={["dataMin", "dataMax"]}
        tickFormatter={(at) => formatAt(at)}
        minTickGap={40}
        height={22}
      />
      <YAxis
        {...AXIS}
        width="auto"
        allowDecimals={Boolean(formatValue)}
        tickFormatter={(value) => (formatValue ?? formatCompact)(value)}
      />
      <Tooltip
        isAnimationActive={false}
        cursor={{ stroke: "var(--color-edge)" }}
        contentStyle={TOOLTIP}
        itemStyle={{ padding: 0 }}
        labelFormatter={(at) => formatAt(Number(at))}
        formatter={(value) => (formatValue ?? formatCount)(Number(value))}
      />
      {series.map(({ key, label: name, tone }) => {
        const color = colorOf(tone);
        // A function, since Recharts would read a dot in a key, as in a host name, as a path.
        const dataKey = (row: Record<string, number>) => row[key];
        const shared = { dataKey, name, isAnimationActive: false };
        if (kind === "bar")
          return (
            <Bar
              key={key}
              {...shared}
              stackId="all"
              fill={color}
              fillOpacity={0.85}
              maxBarSize={36}
            />
          );
        if (kind === "area")
          return (
            <Area
              key={key}
              {...shared}
              stackId="all"
              stroke={color}
              fill={color}
              fillOpacity={0.15}
            />
          );
        return (
          <Line
            key={key}
            {...shared}
            stroke={color}
            strokeWidth={1.5}
            dot={rows.length === 1}
            connectNulls
          />
        );
      })}
    </ComposedChart>
  );
}
