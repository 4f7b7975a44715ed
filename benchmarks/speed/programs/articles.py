"""Write evenly spaced articles of a WikiExtractor folder into one file."""

from pathlib import Path

from xopen import xopen

from benchmarks.speed.programs import run


def lines(folder):
    for file in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
        with xopen(file, "rb") as content:
            yield from content


def main(folder, path, share):
    with Path(path).open("wb") as sample:
        for number, line in enumerate(lines(folder)):
            if int((number + 1) * share) > int(number * share):
                sample.write(line)


run(main)
