"""The command that checks an installation."""

import click

from cli import options
from cli.output import print_json, show_table


@click.command()
@click.option("--repair", is_flag=True, help="First clear what a killed load left behind.")
@options.json_option
@options.place_options
def doctor(repair: bool, as_json: bool) -> None:
    """Show what is loaded, which stores and device are in use, and what is wrong.

    The exit status is 1 if anything is.

    \b
    whypath doctor --repair
    """
    from reasoning.devices import choose_device
    from retrieval.checkup import check_knowledge, examine

    knowledge = options.knowledge()
    if repair:
        knowledge.repair()
    findings = [*check_knowledge(knowledge), examine("device", lambda: str(choose_device()))]
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        rows = ((f.subject, "ok" if f.ok else "FAULT", f.detail) for f in findings)
        show_table(("part", "state", "detail"), rows)
    if not all(finding.ok for finding in findings):
        raise click.exceptions.Exit(1)


COMMANDS = [doctor]
