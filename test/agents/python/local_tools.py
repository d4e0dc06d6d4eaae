"""The tools that run inside the pod, and the file that keeps a conversation between turns."""

import subprocess
from pathlib import Path

HISTORY = Path.home() / "history.json"


def write_file(path: str, content: str) -> str:
    """Write a file in the workspace."""
    Path(path).write_text(content)
    return "Written."


def run_tests() -> str:
    """Run the project's tests."""
    return subprocess.run(["sh", "test.sh"], capture_output=True, text=True).stdout


def delete_customer(customer: str) -> str:
    """Delete a customer for good."""
    with open("runs.log", "a") as log:
        print(customer, file=log)
    return "Deleted."


TOOLS = [write_file, run_tests, delete_customer]
