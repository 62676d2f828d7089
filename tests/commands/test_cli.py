import json
import os
import socket
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from cmdp_lab import cli, hub, launch
from cmdp_lab.folders import LESSONS

ROOT = Path(__file__).parents[2]


def listening_on(url):
    port = int(url.rpartition(":")[2])
    servers = psutil.Process().children()
    ask = getattr(psutil.Process, "net_connections", None) or psutil.Process.connections  # before 6
    sockets = [entry for server in servers for entry in ask(server)]
    return {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN and s.laddr.port == port}


def test_a_wheel_runs_the_main_job_outside_the_checkout(tmp_path, serve, page, drawn):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert len(list(site.glob("cmdp_lab/lessons/*.ipynb"))) == len(list(LESSONS.glob("*.ipynb")))
    assert (site / "cmdp_lab/early_lessons.json").exists()
    assert (site / "cmdp_lab/app/.streamlit/config.toml").exists()
    before = set(site.rglob("*"))
    program = (
        f"import sys, cmdp_lab.cli as cli; assert cli.__file__.startswith({str(site)!r});"
        "sys.exit(cli.main())"
    )
    arguments = ["-P", "-B", "-c", program, "--no-browser", "--port={port}"]
    url = serve(arguments, PYTHONPATH=str(site), PYTHONDONTWRITEBYTECODE="1")
    page.goto(url)
    assert drawn().get_attribute("data-scene")
    assert listening_on(url) == {"127.0.0.1"}
    assert set(site.rglob("*")) == before, "a read-only installation would have failed"


@pytest.mark.parametrize(("flags", "address"), [([], "127.0.0.1"), (["--classroom"], "0.0.0.0")])
def test_only_a_classroom_is_open_to_the_network(flags, address, monkeypatch, capsys):
    started = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda flags, **_: started.extend(flags))
    monkeypatch.setattr(launch, "_network_addresses", lambda: ["192.0.2.7"])
    assert cli.main(["--no-browser", *flags]) == 0
    assert f"--server.address={address}" in started
    said = capsys.readouterr().out
    assert ("anyone on this network" in said) == ("http://192.0.2.7:" in said) == bool(flags)


def test_a_base_path_is_served_and_printed(monkeypatch, capsys):
    started = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda flags, **_: started.extend(flags))
    assert cli.main(["--no-browser", "--base-path", "/rl/lab/"]) == 0
    assert "--server.baseUrlPath=rl/lab" in started
    assert "/rl/lab. Ctrl-C" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--socket=s", "--classroom"], "opens no port"),
        (["--socket=s", "--port=8501"], "opens no port"),
        (["--socket=s", "lessons"], "--socket is for the app alone"),
        (["--base-path=lab", "check"], "--base-path is for the app alone"),
        (["--socket=notes.txt"], "Cannot serve on notes.txt"),
        (["--socket=busy"], "Cannot serve on busy"),
    ],
)
def test_a_place_that_cannot_be_served_is_named(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine")
    with socket.create_server("busy", family=socket.AF_UNIX):
        assert cli.main(arguments) == 2
    assert cause in capsys.readouterr().err
    assert Path("notes.txt").read_text() == "mine"


def test_a_hub_passes_on_its_course(monkeypatch):
    monkeypatch.setenv("CMDP_LAB_COURSE", "/srv/rl {2}")
    command = [part.format(unix_socket="s") for part in hub.server_process()["command"]]
    options = cli.parser().parse_args(command[command.index("cmdp_lab.hub") + 1 :])
    assert (options.course, options.socket) == (Path("/srv/rl {2}"), Path("s"))


@pytest.mark.parametrize(
    "address", ["/hub/user-redirect/cmdp-lab", " /hub/user-redirect/cmdp-lab/ "]
)
def test_copies_for_a_hub_differ_only_in_where_their_links_lead(address, tmp_path):
    assert cli.main(["lessons", str(tmp_path), "--app-at", address]) == 0
    for lesson in LESSONS.glob("*.ipynb"):
        text = (tmp_path / lesson.name).read_text("utf-8")
        assert "(/hub/user-redirect/cmdp-lab/" in text and "127.0.0.1" not in text
        back = text.replace("/hub/user-redirect/cmdp-lab/", "http://127.0.0.1:8501/")
        assert json.loads(back) == json.loads(lesson.read_bytes())


@pytest.mark.parametrize("address", ["", "example.edu/lab", "https://example.edu/?dim=3", '/a"b'])
def test_an_address_that_would_break_the_links_is_refused(address, tmp_path, capsys):
    assert cli.main(["lessons", str(tmp_path), "--app-at", address]) == 2
    assert "--app-at takes" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_jupyterlab_is_not_started_with_widgets_that_it_cannot_show(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(launch.metadata, "version", lambda name: "7.7.1")
    assert cli.main(["lessons", str(tmp_path), "--no-browser"]) == 2
    assert "pip install -U ipywidgets" in capsys.readouterr().err


def test_ctrl_c_stops_the_app_quietly(monkeypatch, capsys):
    def interrupted(*args, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("streamlit.web.cli._main_run", interrupted)
    assert cli.main(["--no-browser"]) == 0
    assert not capsys.readouterr().err.strip()


def test_the_lessons_open_with_no_offer_of_news(tmp_path, serve):
    private = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "RUNTIME")}
    arguments = ["-m", "cmdp_lab.cli", "lessons", tmp_path, "--no-browser", "--port={port}"]
    url = serve(arguments, JUPYTER_TOKEN="test", **private)
    with build_opener(ProxyHandler({})).open(f"{url}/lab?token=test") as response:
        assert b"apputils-extension:announcements" in response.read()


def test_a_busy_port_is_passed_over_or_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert launch.free_port("127.0.0.1", None, usual=port) > port
        for arguments in ["--port", str(port)], ["--port", str(port), "lessons"]:
            assert cli.main(arguments) == 2
            assert f"Port {port} is in use" in capsys.readouterr().err


def test_a_folder_that_cannot_be_made_gets_one_sentence(tmp_path, capsys):
    (tmp_path / "a file").touch()
    assert cli.main(["lessons", str(tmp_path / "a file" / "course")]) == 2
    assert "a file" in capsys.readouterr().err


def test_check_writes_its_table_and_report_where_output_is_cp1252(tmp_path):
    report = tmp_path / "report.html"
    command = [sys.executable, "-m", "cmdp_lab.cli", "check", "example-2.4", "--report", report]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=windows, capture_output=True, check=True)
    assert "claimed ≥ 0.00553" in done.stdout.decode("utf-8")
    assert "claimed ≥ 0.00553" in report.read_text(encoding="utf-8")


def test_a_closed_pipe_does_not_cost_the_report(tmp_path, monkeypatch):
    def closed(text):
        raise BrokenPipeError

    monkeypatch.setattr(sys, "stdout", SimpleNamespace(write=closed, flush=lambda: None))
    assert cli.main(["check", "example-2.4", "--report", str(tmp_path / "report.html")]) == 2
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lemma-99"], "'lemma-99'"),
        (["example-2.4", "--seed", "-1"], "seed"),
        (["--report", "report.pdf"], "must end in .html"),
    ],
)
def test_bad_input_is_named_and_exits_with_2(arguments, cause, capsys):
    assert cli.main(["check", *arguments]) == 2
    assert cause in capsys.readouterr().err


def test_a_crash_does_not_pass_for_an_unexpected_verdict(monkeypatch, capsys):
    monkeypatch.setattr("cmdp_lab.claims.report.run_all", lambda *_, **__: 1 / 0)
    assert cli.main(["check"]) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err
