"""Loaded by Schemathesis, so that its requests get past 404 and never wait."""

import json
import os
import zlib

import schemathesis

EXISTING = json.loads(os.environ["FUZZ_EXISTING"])


@schemathesis.hook
def before_call(context, case, kwargs):
    # By checksum, so that a seed gives the same requests. What exists has to stay for the others.
    lot = zlib.crc32(ascii((case.path, case.path_parameters, case.query, case.body)).encode())
    if lot % 4 and case.method != "DELETE":
        for part in (case.path_parameters, case.body):
            for name in part.keys() & EXISTING.keys() if isinstance(part, dict) else ():
                part[name] = EXISTING[name][lot // 4 % len(EXISTING[name])]
    if str((case.query or {}).get("waitMs")).isdigit():
        case.query["waitMs"] = 1
