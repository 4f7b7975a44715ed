"""The command's entry point. Commands import what they need when they run, so help is instant."""

import click

from cli import (
    answering,
    benchmarking,
    cypher,
    doctor,
    exploring,
    loading,
    reproducing,
    serving,
    text,
)
from cli.failures import ReportingGroup
from cli.options import encoding_option, place_options


@click.group(cls=ReportingGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="whypath")
@encoding_option
@place_options
def main() -> None:
    """Answer multiple-choice questions, and show the chains of facts that decided them.

    \b
    whypath ask "Where do you keep milk cold?" refrigerator oven wardrobe
    whypath load conceptnet
    """


for module in (
    answering,
    benchmarking,
    cypher,
    doctor,
    exploring,
    loading,
    reproducing,
    serving,
    text,
):
    for command in module.COMMANDS:
        main.add_command(command)
