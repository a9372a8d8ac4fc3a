import {
  Background,
  BaseEdge,
  type Edge,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Panel,
  Position,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import clsx from "clsx";
import { Maximize, Minus, Plus } from "lucide-react";
import { useMemo } from "react";
import type { Schemas } from "@/api/client";
import { StatusBadge } from "@/ui/badge";
import { IconButton } from "@/ui/button";
import { type Cell, lanesBetween, layOut } from "./layout";
import { Progress } from "./progress";

type Step = Schemas["Step"];
type StepNode = Node<{ step: Step; isChosen: boolean; choose: () => void }>;
type LaneEdge = Edge<{ lanes: Cell[] }>;

const SIZE = { width: 232, height: 64 };
const PITCH = { x: 284, y: 92 };
const FIT = { maxZoom: 1, padding: 24 };

function StepCard({ data: { step, isChosen, choose } }: NodeProps<StepNode>) {
  return (
    <>
      <Handle type="target" position={Position.Left} className="opacity-0" />
      <button
        type="button"
        aria-pressed={isChosen}
        onClick={choose}
        className={clsx(
          "pointer-events-auto grid size-full grid-cols-1 content-center gap-1.5 rounded-lg border bg-surface px-3 text-left shadow-xs",
          isChosen ? "border-accent" : "border-edge hover:border-accent",
        )}
      >
        <span className="flex items-center justify-between gap-2">
          <span className="truncate font-medium" title={step.name}>
            {step.name}
          </span>
          <StatusBadge status={step.status} />
        </span>
        {step.runId ? (
          <span className="truncate text-muted text-xs">
            Run {step.runId}
            {step.job !== step.name && ` of ${step.job}`}
          </span>
        ) : (
          <Progress counts={step.counts} />
        )}
      </button>
      <Handle type="source" position={Position.Right} className="opacity-0" />
    </>
  );
}

/** It curves between columns, and runs straight through its lanes. */
function Link({ sourceX, sourceY, targetX, targetY, data, style }: EdgeProps<LaneEdge>) {
  let [x, y] = [sourceX, sourceY];
  let path = `M${x},${y}`;
  function curveTo(toX: number, toY: number, straight: number) {
    const middle = (x + toX) / 2;
    path += `C${middle},${y} ${middle},${toY} ${toX},${toY}h${straight}`;
    [x, y] = [toX + straight, toY];
  }
  for (const { column, row } of data?.lanes ?? []) {
    curveTo(column * PITCH.x, row * PITCH.y + SIZE.height / 2, SIZE.width);
  }
  curveTo(targetX, targetY, 0);
  return <BaseEdge path={path} style={style} />;
}

const NODE_TYPES = { step: StepCard };
const EDGE_TYPES = { link: Link };

function Zoom() {
  const flow = useReactFlow();
  return (
    <Panel position="top-right" className="flex rounded-md border bg-surface">
      <IconButton icon={Minus} label="Zoom out" onClick={() => flow.zoomOut()} />
      <IconButton icon={Plus} label="Zoom in" onClick={() => flow.zoomIn()} />
      <IconButton icon={Maximize} label="Show every step" onClick={() => flow.fitView(FIT)} />
    </Panel>
  );
}

type Props = { steps: Step[]; chosen?: string; onChoose: (step: string) => void };

export function Graph({ steps, chosen, onChoose }: Props) {
  const cells = useMemo(() => layOut(steps), [steps]);
  const nodes = steps.map((step): StepNode => {
    const { column = 0, row = 0 } = cells.get(step.name) ?? {};
    return {
      id: step.name,
      type: "step",
      position: { x: column * PITCH.x, y: row * PITCH.y },
      ...SIZE,
      // Or each refresh would hide the edges until the nodes were measured again.
      measured: SIZE,
      data: { step, isChosen: step.name === chosen, choose: () => onChoose(step.name) },
    };
  });
  const edges = steps.flatMap(({ name, after, when }) =>
    after.map(
      (parent): LaneEdge => ({
        id: `${parent} ${name}`,
        source: parent,
        target: name,
        type: "link",
        data: { lanes: lanesBetween(cells, parent, name) },
        style: {
          stroke: `var(--color-${chosen === name || chosen === parent ? "accent" : "muted"})`,
          strokeDasharray: when === "finished" ? "5 4" : undefined,
        },
      }),
    ),
  );
  const rows = 2 * Math.max(...[...cells.values()].map(({ row }) => row)) + 1;
  return (
    <div className="max-h-[55vh] bg-canvas" style={{ height: rows * PITCH.y + 120 }}>
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        fitView
        fitViewOptions={{ ...FIT, minZoom: 0.6 }}
        minZoom={0.02}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        zoomOnScroll={false}
        preventScrolling={false}
        proOptions={{ hideAttribution: true }}
      >
        <Background bgColor="var(--color-canvas)" color="var(--color-edge)" />
        <Zoom />
      </ReactFlow>
    </div>
  );
}
