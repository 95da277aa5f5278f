"""The `course` command. Each job imports what it needs only when it is asked for."""

import argparse
import sys
from pathlib import Path

from course_lib.teaching.notebooks import CourseError

DEFAULT_FOLDER = "my-course"


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    if rest and arguments.job != "start":
        parser.error(f"unrecognised arguments: {' '.join(rest)}")
    try:
        if arguments.job == "start":
            from course_lib.teaching.start import start

            start(rest, Path(DEFAULT_FOLDER), solutions=not arguments.no_solutions)
        elif arguments.job == "build":
            from course_lib.teaching.build import build

            build(Path(), arguments.lessons)
        else:
            from course_lib.teaching.progress import report

            print(report(arguments.folder or _own_folder()))
    except (CourseError, OSError) as error:
        sys.exit(f"course {arguments.job}: {error}")


def _own_folder() -> Path:
    """The default folder, unless we are already inside a course folder, as in Lab's terminal."""
    here = Path.cwd()
    nearby = (here / DEFAULT_FOLDER, here, here.parent)
    return next((folder for folder in nearby if (folder / "exercises").is_dir()), nearby[0])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="course", description="A Jupyter course on regression.")
    jobs = parser.add_subparsers(dest="job", required=True)

    start = jobs.add_parser(
        "start",
        allow_abbrev=False,
        usage="course start [DIR] [--no-solutions] [JupyterLab options]",
        help="copy the course to your own folder and open it",
        description=f"Copy the course to DIR (by default {DEFAULT_FOLDER}) and open it in "
        "JupyterLab. No file is ever overwritten. Other options, such as --port 9000 or "
        "--no-browser, go to JupyterLab.",
    )
    start.add_argument("--no-solutions", action="store_true", help="leave out the solutions")

    progress = jobs.add_parser("progress", help="show which exercises your saved notebooks pass")
    progress.add_argument("folder", metavar="DIR", nargs="?", type=Path, help="your course folder")

    build = jobs.add_parser("build", help="for authors: run the notebooks and remake exercises/")
    build.add_argument("lessons", metavar="LESSON", nargs="*", type=int, help="default: all")
    return parser
