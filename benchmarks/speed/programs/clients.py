"""Time lone questions beside the bare encoder, then crowd the server with clients.

The bare encoder is one forward pass of the model's own text encoder, over tokens that are already
packed. Each question is timed on both sides, which take turns to go first, and the ratio is the
median over questions. The crowd goes round more questions than the server remembers, so no answer
comes from its cache.
"""

import json
import signal
import statistics
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import count, islice
from pathlib import Path

import orjson
import psutil
import torch

from benchmarks.speed.programs import run
from reasoning.description import model_folder
from reasoning.devices import choose_device
from reasoning.model import Model
from reasoning.packing import pack
from reasoning.question_files import read_questions
from reasoning.reasoner import CACHED_QUESTIONS, Reasoner

CLIENTS = 32
SETTLE = 0.02  # seconds for one process's threads to stop spinning before the other is timed


@contextmanager
def server(*options):
    """The process, its address, and the seconds that it took to get warm."""
    command = [Path(sysconfig.get_path("scripts"), "whypath"), "serve", "--port", "0", *options]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (address := process.stdout.readline().strip().removeprefix("http://")):
                sys.exit("The server did not start.")
            while health(address)["warming"]:
                time.sleep(0.2)
            yield psutil.Process(process.pid), address, time.perf_counter() - start
        finally:
            process.send_signal(signal.SIGINT)


def ask(connection, question):
    """The answer, and the seconds until its last byte."""
    body = json.dumps({"question": question.text, "choices": question.choices})
    start = time.perf_counter()
    connection.request("POST", "/api/ask", body.encode(), {"Content-Type": "application/json"})
    response = connection.getresponse()
    content = response.read()
    seconds = time.perf_counter() - start
    if response.status != 200:
        raise OSError(f"status {response.status}: {content.decode()}")
    return orjson.loads(content), seconds


def health(address):
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", "/health")
        return json.load(connection.getresponse())


@torch.no_grad()
def encoder_seconds(model, question):
    packed = pack([model.text.tokenize(question)], model.text.encoder.device)
    start = time.perf_counter()
    model.text.encoder(packed)[0, 0].item()  # Reading a value waits for a GPU.
    return time.perf_counter() - start


def beside_encoder(ours, model, questions):
    """`ours` times a question. An untimed one goes first on both sides."""
    sides = {"ours": ours, "encoder": partial(encoder_seconds, model)}
    times = {side: [] for side in sides}
    for number, question in enumerate(questions):
        for side in sorted(sides, reverse=number % 2):
            time.sleep(SETTLE)
            seconds = sides[side](question)
            times[side] += [seconds] if number else []
    ratios = [request / bare for request, bare in zip(*times.values(), strict=True)]
    medians = {side: statistics.median(each) for side, each in times.items()}
    return medians | {"ratio": statistics.median(ratios), "questions": len(ratios)}


def outline(answer):
    """All that must be exactly the same. Paths that nearly tie may come in either order."""
    paths = [
        sorted(orjson.dumps(path["facts"]) for path in choice["paths"])
        for choice in answer["choices"]
    ]
    return answer["question"], answer["label"], answer["decided_by"], paths


def many_clients(process, address, questions, expected, seconds):
    outlines = list(map(outline, expected))
    turns, errors, same, differences = count(), [], [], []
    start = time.monotonic()

    def client():
        with closing(HTTPConnection(address)) as connection:
            while time.monotonic() < start + seconds:
                number = next(turns) % len(questions)
                try:
                    answer, _ = ask(connection, questions[number])
                except OSError as error:
                    errors.append(error)
                    print(error, file=sys.stderr)
                    connection.close()
                    continue
                pairs = zip(answer["choices"], expected[number]["choices"], strict=True)
                differences.append(max(abs(a["probability"] - b["probability"]) for a, b in pairs))
                same.append(outline(answer) == outlines[number])

    memory = []
    with ThreadPoolExecutor(CLIENTS) as pool:
        running = [pool.submit(client) for _ in range(CLIENTS)]
        while wait(running, timeout=0.25).not_done:
            memory.append(process.memory_info().rss / 1e6)
        for finished in running:
            finished.result()
    elapsed, size = time.monotonic() - start, len(memory) // 4
    return {
        "clients": CLIENTS,
        "seconds": seconds,
        "rate": len(same) / elapsed,
        "errors": len(errors),
        "different": same.count(False),
        "largest_difference": max(differences),
        "memory_mb_by_quarter": [
            round(statistics.median(memory[n * size : (n + 1) * size])) for n in range(4)
        ],
    }


def over_http(home, folder, file, timed, seconds):
    needed = max(timed + 1, CACHED_QUESTIONS + 2 * CLIENTS)
    questions = list(islice(read_questions(Path(file)), needed))
    if len(questions) < needed:
        sys.exit(f"Give at least {needed} questions, or the server's cache would answer them.")
    model = Model.load(model_folder(folder), choose_device())
    with (
        server("--home", home, "--model", folder) as (process, address, first),
        closing(HTTPConnection(address)) as connection,
    ):
        expected = []

        def request(question):
            answer, waited = ask(connection, question)
            expected.append(answer)
            return waited

        one = beside_encoder(request, model, questions[: timed + 1])
        for question in questions[timed + 1 :]:
            request(question)
        crowd = many_clients(process, address, questions, expected, seconds)
    with server("--home", home, "--model", folder) as (_, _, again):
        return {"one": one, "crowd": crowd, "warming": [first, again]}


def in_python(home, folder, file, timed):
    reasoner = Reasoner(home, folder)

    def request(question):
        start = time.perf_counter()
        reasoner.ask(question.text, question.choices)
        return time.perf_counter() - start

    return beside_encoder(request, reasoner.model, islice(read_questions(Path(file)), timed + 1))


if __name__ == "__main__":
    run(lambda way, *arguments: {"http": over_http, "python": in_python}[way](*arguments))
