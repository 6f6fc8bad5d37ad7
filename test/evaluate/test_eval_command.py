import json
import shutil

import pytest

from tabv import share
from tabv.cli.main import main
from tabv.evaluate import cache
from tabv.evaluate.suites import SUITES
from tabv.evaluate.trials.methods import METHODS, Setup
from tabv.evaluate.trials.trial import Trial
from tabv.evaluate.workers import workers
from tabv.onboard.airframe import load_airframe

AIRFRAME = load_airframe(share.AIRFRAME)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_a_suite_is_written_out_and_then_served_from_the_cache(tmp_path, capsys, monkeypatch):
    command = ["eval", "hybrid", "--methods=pid", "--trials=1", "--seed=1000", "--jobs=1", "--json"]
    assert main([*command, "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    (entry,) = json.loads(printed)["suites"]["hybrid"]
    assert entry["failures"] == []
    assert 0.0 < entry["position_rmse_m"]["mean"] < 0.097
    assert (tmp_path / "results.json").read_text() == printed
    assert (tmp_path / "hybrid.png").read_bytes().startswith(b"\x89PNG")

    page = tmp_path / "page.md"
    page.write_text("<!-- table: hybrid -->\n<!-- end -->\n")
    monkeypatch.delattr(Trial, "fly")
    assert main([*command, "--update", str(page)]) == 0
    assert capsys.readouterr().out == printed
    assert f"{entry['position_rmse_m']['mean']:.3f}" in page.read_text()


def test_one_trial_can_be_flown_again(capsys):
    assert main(["eval", "--rerun=takeoff", "--methods=pid", "--seed=1000", "--json"]) == 0
    assert [switch["to"] for switch in json.loads(capsys.readouterr().out)["switches"]] == ["air"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["grund"], "no suite is called 'grund'"),
        (["--methods=pid,mpc"], "no method is called 'mpc'"),
        (["switching", "--methods=nmpc"], "no row for nmpc"),
        (["--rerun=gap"], "no scenario is called 'gap'"),
        (["ground", "--rerun=takeoff"], "one trial"),
        (["air", "--models=nowhere"], "nowhere"),
        (["air", f"--update={share.AIRFRAME}"], "no table is marked"),
    ],
)
def test_bad_input_is_refused_before_anything_flies(arguments, message, capsys):
    assert main(["eval", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_the_help_names_every_suite_and_method(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    with pytest.raises(SystemExit):
        main(["eval", "--help"])
    text = capsys.readouterr().out
    assert all(name in text for name in (*SUITES, *METHODS))


def test_a_result_is_keyed_on_what_its_method_depends_on(tmp_path, monkeypatch):
    shutil.copytree(share.CONFIG / "baselines", tmp_path / "baselines")
    monkeypatch.setattr(share, "CONFIG", tmp_path)

    def keys(airframe=AIRFRAME):
        return {method: cache.fingerprint(Setup(airframe, tmp_path), method) for method in METHODS}

    def changed_by(name):
        before = keys()
        (tmp_path / name).write_text("other")
        return {method for method, key in keys().items() if key != before[method]}

    assert changed_by("baselines/pid.yaml") == {"pid"}
    assert changed_by("baselines/rule.yaml") == {"pid", "nmpc", "rule", "literal"}
    assert changed_by("ground.onnx") == set(METHODS) - {"pid", "nmpc"}
    assert changed_by("selector-no-tof.onnx") == {"no-tof"}
    assert not set(keys().values()) & set(
        keys(AIRFRAME.model_copy(update={"mass_kg": 1.6})).values()
    )


def test_a_result_is_not_kept_if_the_models_changed_during_the_run(tmp_path):
    store, trial = cache.Cache(Setup(AIRFRAME, tmp_path), {"learned"}), Trial("air", "learned", 0)
    store.put(trial, "first")
    (tmp_path / "air.onnx").write_text("other")
    store.put(trial, "second")
    assert store.get(trial) == "first"
    store.close()


def test_a_broken_cache_is_only_a_warning(tmp_path, capsys):
    cache.cache_file().parent.mkdir(parents=True)
    cache.cache_file().write_text("not a database, however hard SQLite looks")
    assert cache.Cache(Setup(AIRFRAME, tmp_path), {"pid"}).get(Trial("air", "pid", 0)) is None
    assert "without the cache" in capsys.readouterr().err


def test_workers_keep_the_order():
    with workers(2) as parallel_map:
        assert list(parallel_map(abs, range(0, -9, -1))) == list(range(9))
