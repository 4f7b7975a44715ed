"""The training loop under torchrun, against one process."""

import json
import os
import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file

SCRIPT = """
import os, sys, torch
from pathlib import Path
from safetensors.torch import save_file
from reasoning.training import loop
from reasoning.training.team import joined

torch.manual_seed(0)
x, y, model = torch.randn(9, 4), torch.randn(9), torch.nn.Linear(4, 1)
records, seen = torch.full((9,), -1.0), torch.zeros(9)
loop.CHECKPOINT_SECONDS = 0

def loss(batch, epoch):
    if epoch == 0 and batch[0] in (3, 4) and sys.argv[2:]:
        raise KeyboardInterrupt
    errors = (model(x[batch])[:, 0] - y[batch]).square()
    seen[batch] += 1
    if epoch == 0:
        records[batch] = errors.detach()
    return errors.mean()

with joined(Path(sys.argv[1]), torch.device("cpu")) as out:
    run = loop.Run("line", out / "checkpoint", {}, 0.1, 0.01, 0)
    plan = [[[0, 1, 2], [3, 4, 5, 6, 7], [8]]] * 3  # uneven shares, and an empty one
    try:
        loop.fit(model, run, plan, loss, lambda: 0.0, records, divisible=True)
    except KeyboardInterrupt:
        sys.exit()
    save_file({**model.state_dict(), "records": records, "seen": seen}, out / "result")
"""


def torchrun(*command):
    """Run a command as two processes that talk over the loopback interface."""
    options = "--nproc-per-node=2", "--standalone", "--local-addr=127.0.0.1", "--no-python"
    launcher = sys.executable, "-m", "torch.distributed.run", *options
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    return subprocess.check_output(
        [*launcher, *map(str, command)], env=os.environ | loopback, timeout=300, text=True
    )


def test_two_processes_share_the_work_resume_and_match_one(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
    program = sys.executable, "-c", SCRIPT
    subprocess.run([*program, tmp_path / "one"], check=True)
    torchrun(*program, tmp_path / "two", "stop in the second step")
    torchrun(*program, tmp_path / "two")
    one, two = (load_file(tmp_path / name / "result") for name in ("one", "two"))
    assert one.pop("seen").tolist() == [3] * 9
    assert two.pop("seen").tolist() == [2, 0, 2, 3, 0, 3, 0, 3, 3]
    torch.testing.assert_close(two, one)


def test_the_train_command_gives_one_process_s_model(whypath, tiny_model, tmp_path):
    file = tmp_path / "questions.jsonl"
    records = (
        {
            "question": f"What does a {animal} drink?",
            "choices": ["water", f"rock {n}"],
            "answer": "A",
        }
        for n, animal in enumerate(["dog", "cat", "cow", "bird"] * 5)
    )
    file.write_text("\n".join(map(json.dumps, records)))
    command = "train", file, "--dev", file, "--from", tiny_model, "--text-epochs", 2
    command += "--dropout", 0, "--graph-epochs", 0, "--device", "cpu", "--out"
    whypath(*command, tmp_path / "one")
    printed = torchrun(Path(sys.executable).with_name("whypath"), *command, tmp_path / "two")
    assert printed.count("Saved the model") == 1
    start, one, two = (
        torch.nn.utils.parameters_to_vector(load_file(folder / "text.safetensors").values()).float()
        for folder in (tiny_model, tmp_path / "one", tmp_path / "two")
    )
    assert (two - one).norm() < 0.1 * (one - start).norm()
