"""Reads the YAML that people write."""

from typing import Any

import yaml

from taskflow.domain.errors import InvalidInput


class _Loader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError):
            # PyYAML lets these out for a value such as 2030-13-45 or `!!bool maybe`.
            problem = f"is not a valid {node.tag.rpartition(':')[2]}; if it is text, quote it"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML would silently keep the last of two equal keys.
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value!r} appears twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(content: bytes, source: str) -> Any:
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InvalidInput(f"{source}{line}", str(error.problem)) from None
    except yaml.YAMLError as error:
        reason = str(error).splitlines()[0]
        raise InvalidInput(source, f"{reason}; save the file as UTF-8") from None
    except RecursionError:
        raise InvalidInput(source, "is nested too deeply") from None
