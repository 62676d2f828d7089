"""The ``cmdp-lab`` command. Each subcommand imports only what it needs."""

import argparse
import io
import shlex
import sys
import traceback
from pathlib import Path


def parser() -> argparse.ArgumentParser:
    server = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    server.add_argument("--port", type=int, help="default: the first free one")
    server.add_argument("--no-browser", action="store_true", help="only print the address")
    course = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    course.add_argument(
        "--course", type=Path, metavar="DIR", help="add this folder's models, learners and lectures"
    )
    about = "With no command, open the app in a browser."
    top = argparse.ArgumentParser(prog="cmdp-lab", description=about, parents=[server, course])
    commands = top.add_subparsers(dest="command", metavar="command")
    lessons = commands.add_parser("lessons", help="open the course in JupyterLab", parents=[server])
    check = commands.add_parser("check", help="test the claims of both papers")
    export = commands.add_parser("export", help="write a static site", parents=[course])
    new = commands.add_parser("new-course", help="write a small course folder to start from")
    top.add_argument("--classroom", action="store_true", help="open the app to the local network")
    top.add_argument("--base-path", default="", metavar="PATH", help="serve the app under /PATH")
    top.add_argument("--socket", type=Path, metavar="FILE", help="serve it on a Unix socket alone")
    lessons.add_argument(
        "folder",
        nargs="?",
        type=Path,
        help="where your copy is kept (default: ~/cmdp-lab-lessons, or ~/cmdp-lab-handout)",
    )
    lessons.add_argument(
        "--no-solutions", action="store_true", help="write a copy to hand out, and start no server"
    )
    lessons.add_argument(
        "--colab",
        metavar="WHEEL_OR_URL",
        help="write a copy that installs itself from there on Colab, and start no server",
    )
    lessons.add_argument(
        "--app-at",
        metavar="ADDRESS",
        help="write a copy whose links find the app there, as on a hub, and start no server",
    )
    check.add_argument("keys", nargs="*", metavar="KEY", help="these checks only")
    check.add_argument("--long", action="store_true", help="include the checks that take long")
    check.add_argument("--seed", type=int, default=0)
    check.add_argument("--report", type=Path, metavar="FILE.html", help="also write a report")
    export.add_argument("folder", type=Path)
    new.add_argument("folder", type=Path)
    return top


def _refuse_clashes(options: argparse.Namespace) -> None:
    for name in "classroom", "base_path", "socket":
        if options.command and getattr(options, name):
            raise ValueError(f"--{name.replace('_', '-')} is for the app alone, not for a command.")
    if options.socket and (options.classroom or options.port is not None):
        raise ValueError("--socket opens no port, so it goes with neither --port nor --classroom.")
    if options.socket and sys.platform == "win32":
        raise ValueError("--socket needs Linux or macOS.")


def _is_to_hand_out(options: argparse.Namespace) -> bool:
    return options.no_solutions or options.colab is not None or options.app_at is not None


def run(options: argparse.Namespace) -> int:
    _refuse_clashes(options)
    if options.course:
        from cmdp_lab.course.folder import added

        if options.command not in (None, "export"):
            raise ValueError(f"--course is for the app and for export, not for {options.command}.")
        with added(options.course.expanduser()):
            return run(argparse.Namespace(**vars(options) | {"course": None}))
    if options.command == "new-course":
        from cmdp_lab.course.folder import write_example

        write_example(options.folder.expanduser())
        print(f"Written. To try it, start the app with --course {shlex.quote(str(options.folder))}")
        return 0
    if options.command == "check":
        from cmdp_lab.claims.report import run_checks

        chosen = {name: getattr(options, name) for name in ("keys", "long", "seed", "report")}
        return run_checks(**chosen)
    if options.command == "export":
        from cmdp_lab.site import export

        print(f"Open {export(options.folder.expanduser())}")
        return 0
    if options.command == "lessons" and _is_to_hand_out(options):
        from cmdp_lab.handouts import write_handouts

        folder = options.folder or Path("~/cmdp-lab-handout")
        notes = write_handouts(
            folder.expanduser(),
            solutions=not options.no_solutions,
            colab=options.colab,
            app_at=options.app_at,
        )
        print(*notes, sep="\n")
        return 0
    base_path = options.base_path.strip("/")
    if options.socket:
        from cmdp_lab.hub.private_socket import serve

        serve(options.socket.expanduser(), base_path)
        return 0
    from cmdp_lab import launch

    if options.command == "lessons":
        folder = options.folder or Path("~/cmdp-lab-lessons")
        launch.lessons(folder.expanduser(), options.port, not options.no_browser)
    else:
        launch.app(options.port, not options.no_browser, options.classroom, base_path)
    return 0


def main(arguments: list[str] | None = None) -> int:
    """The exit code: 1 for an unexpected verdict alone, and 2 for an error, as in argparse."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows redirects in cp1252, which has no ≥
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        defaults = argparse.Namespace(port=None, no_browser=False, course=None)
        return run(parser().parse_args(arguments, defaults))
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError) as error:
        print(f"cmdp-lab: {error}", file=sys.stderr)
    except Exception:  # Python itself would exit with 1
        traceback.print_exc()
    return 2


if __name__ == "__main__":
    sys.exit(main())
