"""Follows one page of the manual against a real server, as its reader would."""

import ast
import asyncio
import inspect
import json
import re
import shutil
import subprocess
import types
from urllib.parse import urlsplit

from taskflow.settings import load_settings
from tests.docs import shell_lines
from tests.support.shell import Shell
from tests.support.waiting import PATIENCE, until

BASH = shutil.which("bash")
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef)


def compiled(source):
    return compile(source, "<example>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


class Reader:
    def __init__(self, site, folder, runner: asyncio.Runner):
        self.site = site
        self.folder = folder
        self.runner = runner
        self.shell = Shell(site.fleet.settings.home)
        self.module = types.ModuleType("jobs")
        self.replacements = dict(site.addresses)

    def localised(self, text):
        for theirs, ours in self.replacements.items():
            text = text.replace(theirs, ours)
        for url in re.findall(r"https?://[^\s'\"]+", text):
            assert urlsplit(url).hostname == "127.0.0.1", f"{url} is not on loopback"
        return text

    def follow(self, block):
        assert block.language in {"sh", "console", "python", "json", "yaml"}, "list it in NOT_RUN"
        if "3f2a9c01b7de" in block.text:
            self.replacements["3f2a9c01b7de"] = self._group_of_dead_letters()["id"]
        if "dlq stop 7" in block.text:
            self.replacements["dlq stop 7"] = f"dlq stop {self._replay_under_way()}"
        if "Webhook(key)" in block.text:
            self._receive_a_signed_call()
        getattr(self, block.language)(block.text)

    def sh(self, text):
        script = self.localised(text)
        lines = shell_lines.lines(script)
        if all(map(shell_lines.is_plain, lines)):
            for line in lines:
                self.shell(re.sub(r"^taskflow | {2,}# .*", "", line))
            return
        command = [BASH, "-e", "-o", "pipefail", "-c", script]
        done = subprocess.run(command, input="", capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, script + done.stdout + done.stderr

    def console(self, text):
        run = self.shell("run --at +1h -- ls").stdout.strip()
        self.sh("\n".join(re.findall(r"^\$ (.*)", text.replace(" 42", f" {run}"), re.MULTILINE)))

    def python(self, text):
        outcome = eval(compiled(self.localised(text)), vars(self.module))
        if inspect.iscoroutine(outcome):
            self.runner.run(outcome)

    def json(self, text):
        document = json.loads(self.localised(text))
        if "handler" in document:
            self.site.call("POST", "jobs", document)
        elif "recipients" in document:
            self.site.call("POST", "alerts/rules", document)
        elif "callbacks" in document:
            self.site.call("POST", "jobs/notify/runs", document)
        else:
            assert set(document) == set(self._real_one_like(document))

    def yaml(self, text):
        file = self.folder / "example.yaml"
        if re.search("^(version|steps):", text, re.MULTILINE):
            file.write_text(self.localised(text))
            self.shell(f"{'workflows submit' if 'steps:' in text else 'apply'} {file}")
        else:
            file.write_text(text)
            assert load_settings(file) != load_settings()

    def start_worker(self, prelude, source):
        """With the jobs that the source defines, and none of its other statements."""
        kept = [
            node
            for node in ast.parse(source).body
            if isinstance(node, _DEFINITIONS) and getattr(node, "module", "") != "jobs"
        ]
        lines = [prelude, *map(ast.unparse, kept)]
        (self.site.fleet.folder / "jobs.py").write_text("\n".join(lines))
        return self.site.fleet.worker("--app", "jobs:app")

    def _real_one_like(self, document):
        """For a document that TaskFlow sends."""
        if document["type"] == "about:blank":
            bad = {"runs": [{}, {}, {"priority": 101}]}
            problem = self.site.http.post("jobs/nap/runs/bulk", json=bad).json()
            assert problem == document
            return problem
        kind = document["type"].partition(".")[0]
        self.shell("alerts test backup" if kind == "alert" else "status")
        return until(lambda: self._received(f'"type":"{kind}.'.encode())).json()

    def _received(self, text):
        return next((each for each in self.site.endpoint.requests if text in each.body), None)

    def _receive_a_signed_call(self):
        self.shell("jobs update notify --signing-secret ${secret:HOOK}")
        self.shell("enqueue notify --payload '\"signed\"' --wait")
        request = self._received(b'"signed"')
        key = (self.folder / "hook.key").read_text().strip()
        vars(self.module).update(
            key=key, request_body=request.body, request_headers=request.headers
        )

    def _group_of_dead_letters(self):
        """Of a job that has been fixed since."""
        name = f"broken-{len(self.site.call('GET', 'jobs')['items'])}"
        self.shell(f"jobs create {name} --handler fail --max-attempts 1")
        self.shell(f"enqueue {name} --wait", code=1)
        self.shell(f"jobs update {name} --handler noop")
        return until(lambda: self.site.call("GET", f"dlq/groups?job={name}")["items"])[0]

    def _replay_under_way(self):
        group = self._group_of_dead_letters()
        self.shell(f"jobs pause {group['job']}")
        return self.shell.json(f"dlq replay {group['id']} --detach")["id"]
