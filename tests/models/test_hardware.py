import pytest

from models.hardware import FILE, USUAL_CHAT_MODEL, Hardware, usable_cpus
from services.cli.commands import hardware
from services.cli.commands.models import fit_to_machine, needed
from services.runtime.settings import Settings

STRONG = Hardware(cpus=16, gflops=120, memory_gb=32)


@pytest.fixture
def on_a_strong_machine(monkeypatch, tmp_path):
    monkeypatch.setattr(hardware, "_measure", lambda: STRONG)
    monkeypatch.setattr("models.hardware.usable_cpus", lambda: STRONG.cpus)
    monkeypatch.setenv("DESKMATE_MODELS", str(tmp_path / "models"))


def test_threads_grow_with_the_machine_and_leave_room():
    assert [Hardware(cpus=cpus).threads for cpus in (1, 2, 4, 8, 12, 64)] == [1, 2, 2, 4, 6, 8]


@pytest.mark.parametrize(
    ("machine", "model"),
    [
        (Hardware(cpus=2, gflops=42, memory_gb=8), "smollm2-1.7b"),
        (Hardware(cpus=12, gflops=120, memory_gb=8), "smollm2-1.7b"),
        (Hardware(cpus=12, gflops=120, memory_gb=16), "smollm3-3b"),
        (Hardware(cpus=4, gflops=42, memory_gb=8, gpu="Big", gpu_memory_gb=8), "smollm3-3b"),
        (Hardware(cpus=4, gflops=42, memory_gb=8, gpu="Small", gpu_memory_gb=2), "smollm2-1.7b"),
    ],
)
def test_only_a_strong_machine_gets_the_better_chat_model(machine, model):
    assert machine.best_chat_model == model


@pytest.mark.parametrize("saved", [None, "", '{"cpus": "many"}'])
def test_the_machine_is_measured_once_and_the_choice_is_said(tmp_path, capsys, saved):
    if saved is not None:
        (tmp_path / FILE).write_text(saved)
    settings = Settings(models=tmp_path)
    fit_to_machine(settings)
    assert settings.hardware.gflops > 0 and settings.hardware.cpus == usable_cpus()
    said = capsys.readouterr().err
    assert settings.embedded_model in said and "llm_model" in said
    fit_to_machine(settings)
    assert not capsys.readouterr().err


def test_the_choice_is_fetched_unless_a_setting_overrides_it(on_a_strong_machine):
    fit_to_machine(Settings())
    assert "smollm3-3b" in needed(Settings()) and Settings().thread_count == 8
    own = Settings(llm_model=USUAL_CHAT_MODEL, threads=3)
    assert "smollm3-3b" not in needed(own) and own.thread_count == 3


def test_an_earlier_installation_keeps_its_models(on_a_strong_machine, store, capsys):
    installed = store.get("smollm2-135m").parent
    link = Settings().models / installed.parent.name / USUAL_CHAT_MODEL
    link.parent.mkdir(parents=True)
    link.symlink_to(installed)
    fit_to_machine(Settings())
    assert Settings().embedded_model == USUAL_CHAT_MODEL
    assert "strong enough for" in capsys.readouterr().err


def test_a_slow_machine_is_told_of_quicker_models_but_not_given_them(tmp_path):
    (tmp_path / FILE).write_text(Hardware(cpus=2, gflops=5, memory_gb=4).model_dump_json())
    said = hardware.describe(Settings(models=tmp_path))
    assert f"whisper-base.en, {USUAL_CHAT_MODEL}." in said and "quicker, but much worse" in said


def test_a_folder_that_cannot_be_written_gets_the_usual_models(capsys):
    settings = Settings(models="/dev/null/models")
    fit_to_machine(settings)
    assert settings.embedded_model == USUAL_CHAT_MODEL and not capsys.readouterr().err
