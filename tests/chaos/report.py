"""What happened, and whether each rule held."""

from collections import Counter

_EXAMPLES = 3


def render(seed, seconds, struck, evidence, findings):
    runs = evidence.runs.values()
    answers = Counter()
    for request in evidence.requests:
        answers[request.answer] += len(request.tags)
    unanswered = {tag for r in evidence.requests if r.answer == "none" for tag in r.tags}
    ticks = Counter()
    for entry in evidence.ticks:
        ticks[entry.outcome] += entry.count
    repeats = len(evidence.executions) - len({e.run_id for e in evidence.executions})
    lost = {(a.run_id, a.number) for a in evidence.attempts if a.outcome == "lost"}
    in_vain = sum((e.run_id, e.attempt) in lost for e in evidence.executions if e.end)
    lines = [
        f"Seed {seed}: {len(runs):,} runs and {struck.total():,} faults in {seconds:.0f} s",
        f"  faults    {_counts(struck)}",
        f"  enqueued  {answers['accepted']:,} accepted; {len(unanswered):,} with no answer, "
        f"of which {sum(run.tag in unanswered for run in runs):,} exist",
        f"  jobs      {_counts(Counter(run.job for run in runs))}",
        f"  runs      {_counts(Counter(run.status for run in runs))}",
        f"  attempts  {_counts(Counter(attempt.outcome for attempt in evidence.attempts))}",
        f"  handlers  {len(evidence.executions):,} starts, {repeats:,} of them repeats; "
        f"{in_vain:,} reached their end in an attempt that was lost",
        f"  ticks     {_counts(ticks)}",
        f"  watched   {len(evidence.witnessed):,} outcomes, read as they were recorded",
    ]
    for rule, breaches in findings.items():
        lines.append(f"FAILED  {rule}: {len(breaches):,}" if breaches else f"ok      {rule}")
        lines += [f"          {breach}" for breach in breaches[:_EXAMPLES]]
    return "\n".join(lines)


def _counts(counter):
    return ", ".join(f"{count:,} {name}" for name, count in counter.most_common()) or "none"
