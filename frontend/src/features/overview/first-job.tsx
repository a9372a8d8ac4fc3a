import { Play } from "lucide-react";
import { ApiError, api } from "@/api/client";
import { useAction } from "@/ui/action";
import { Button } from "@/ui/button";
import { Can } from "@/ui/can";
import { CodeBlock } from "@/ui/code";
import { Card } from "@/ui/layout";

const JOB = "hello-taskflow";

const WAYS = [
  { title: "From a shell", text: "taskflow run --wait -- echo hello" },
  {
    title: "From Python",
    text: `# jobs.py, served by: taskflow start --app jobs:app
from taskflow import App

app = App()

@app.job
def greet(name: str) -> str:
    return f"Hello, {name}"

if __name__ == "__main__":
    print(greet.enqueue_sync(name="Ada").result_sync())`,
  },
];

async function runFirstJob() {
  const body = { name: JOB, handler: "echo", payload: { greeting: "Hello from TaskFlow" } };
  await api.post("/jobs", { body }).catch((error) => {
    // An earlier click may have got this far.
    if (!(error instanceof ApiError && error.status === 409)) throw error;
  });
  return api.post("/jobs/{job}/runs", { path: { job: JOB }, body: {} });
}

export function FirstJob() {
  const run = useAction(runFirstJob, ({ id }) => `Enqueued run ${id} of ${JOB}`);
  return (
    <Card title="Run your first job">
      <div className="grid grid-cols-1 gap-6 lg:grid-cols-2">
        <div className="grid content-start justify-items-start gap-3">
          <p className="max-w-md text-muted">
            Nothing has run yet. A job is a definition: a Python function, a command or an HTTP
            call. Each time you enqueue it, or its schedule ticks, a worker executes a run.
          </p>
          <Can as="operator" otherwise={<p>It takes the operator role to start one from here.</p>}>
            <Button variant="primary" icon={Play} busy={run.isPending} onClick={() => run.mutate()}>
              Run a first job
            </Button>
            <p className="text-muted text-xs">
              Creates the job {JOB}, which returns its payload, and runs it once.
            </p>
          </Can>
        </div>
        <div className="grid grid-cols-1 gap-3">
          {WAYS.map(({ title, text }) => (
            <div key={title}>
              <h3 className="mb-1 font-medium">{title}</h3>
              <CodeBlock label={`the example ${title.replace("From", "from")}`} text={text} />
            </div>
          ))}
        </div>
      </div>
    </Card>
  );
}
