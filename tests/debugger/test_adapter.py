"""`memreel debug --dap`."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import pytest

from debugger_support import HERE, PROGRAMS
from support import CONDA_TOOLS, MEMREEL, ROOT, memreel, require, run

TEST_SUPPORT = "@vscode/debugadapter-testsupport"
VERSION = "1.68.0"


@pytest.fixture(scope="session")
def node_modules() -> Path:
    require("node")
    folder = CONDA_TOOLS / f"debugadapter-testsupport-{VERSION}"
    if not (folder / "node_modules" / TEST_SUPPORT).exists():
        if not shutil.which("npm"):
            pytest.skip(f"npm is not installed, and is needed for {TEST_SUPPORT}")
        run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder,
            f"{TEST_SUPPORT}@{VERSION}")
    return folder / "node_modules"


def test_a_session_as_an_editor_has_it(values: Path, node_modules: Path) -> None:
    run("node", HERE / "adapter_client.js", MEMREEL, values, PROGRAMS / "values.c",
        variables={"NODE_PATH": str(node_modules)})


def framed(body: str) -> str:
    return f"Content-Length: {len(body)}\r\n\r\n{body}"


def request(command: str, **arguments: Any) -> str:
    return framed(json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments}))


def test_a_bad_request_gets_an_error_and_the_session_goes_on(values: Path) -> None:
    bad = [framed("{not json"), framed("[]"), framed("[" * 100_000 + "]" * 100_000), framed("x" * (5 << 20)),
           "Content-Length: many\r\n\r\n", request("frobnicate"), request("stackTrace", threadId="one"),
           request("stackTrace", threadId=9), request("variables", variablesReference=99),
           request("launch", trace="again")]
    messages = request("threads") + request("launch", trace=str(values)) + "".join(bad)
    messages += request("evaluate", expression="6 * 7")
    output = memreel("debug", "--dap", input=messages).stdout
    said = [json.loads(body) for body in re.split(r"Content-Length: \d+\s+", output)[1:]]
    responses = [message for message in said if message["type"] == "response"]
    assert [response["success"] for response in responses] == [False, True, *[False] * len(bad), True]
    assert all(response["message"] for response in responses if not response["success"])
    assert responses[-1]["body"]["result"] == "42"


def test_the_extension_names_files_that_exist() -> None:
    folder = ROOT / "editors" / "vscode"
    manifest = json.loads((folder / "package.json").read_text())
    assert (folder / manifest["main"]).exists()
    assert manifest["contributes"]["debuggers"][0]["configurationAttributes"]["launch"]["required"] == ["trace"]
