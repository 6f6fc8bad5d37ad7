import json
import shutil

import onnx
import onnxruntime
import pytest

from tabv import share
from tabv.onboard.airframe import load_airframe
from tabv.onboard.errors import InputError
from tabv.onboard.model import Model

AIRFRAME = load_airframe(share.AIRFRAME)
AIR = share.MODELS / "air.onnx"


def changed_air_model(tmp_path, change):
    proto = onnx.load(AIR)
    contract = json.loads(proto.metadata_props[0].value)
    change(proto, contract)
    proto.metadata_props[0].value = json.dumps(contract)
    onnx.save(proto, tmp_path / "air.onnx")
    return tmp_path / "air.onnx"


@pytest.mark.parametrize("path", sorted(share.MODELS.glob("*.onnx")), ids=lambda path: path.stem)
def test_each_shipped_file_answers_as_its_trained_network_did(path):
    model = Model(path, path.stem.partition("-")[0], AIRFRAME, "cpu")
    assert model.probe_error() < 1e-4
    assert len({tuple(probe.output) for probe in model.contract.probes}) > 1
    assert model.contract.command.startswith("tabv train all")


def test_damaged_weights_are_refused(tmp_path):
    def blank_first_layer(proto, _):
        tensor = proto.graph.initializer[0]
        tensor.raw_data = bytes(len(tensor.raw_data))

    with pytest.raises(InputError, match="off its own probes"):
        Model(changed_air_model(tmp_path, blank_first_layer), "air", AIRFRAME, "cpu")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, contract: contract.update(format_version=2), "needs a newer tabv"),
        (lambda _, contract: contract["layout"].update(period_s=0.01), "period_s"),
        (lambda _, contract: contract["layout"]["terms"].reverse(), "terms"),
        (lambda _, contract: contract.update(role="ground"), "is the ground model"),
        (lambda _, contract: contract.clear(), "no contract"),
    ],
)
def test_another_contract_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        Model(changed_air_model(tmp_path, change), "air", AIRFRAME, "cpu")


def test_a_missing_or_cut_file_is_refused(tmp_path):
    path = tmp_path / "air.onnx"
    with pytest.raises(InputError, match="no such model"):
        Model(path, "air", AIRFRAME, "cpu")
    shutil.copy(AIR, path)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(InputError, match="does not load"):
        Model(path, "air", AIRFRAME, "cpu")


def test_a_model_fits_a_similar_airframe_and_no_other():
    lidar = AIRFRAME.lidar.model_copy(update={"roll_pitch_yaw_deg": (180.0, 0.0, 0.0)})
    similar = AIRFRAME.model_copy(update={"mass_kg": 1.03 * AIRFRAME.mass_kg, "lidar": lidar})
    assert Model(AIR, "air", similar, "cpu").contract.airframe == AIRFRAME
    wheels = AIRFRAME.wheels.model_copy(update={"radius_m": 0.2})
    with pytest.raises(InputError, match=r"wheels\.radius_m = 0\.15, but the airframe has 0\.2"):
        Model(AIR, "air", AIRFRAME.model_copy(update={"wheels": wheels}), "cpu")


@pytest.mark.skipif(onnxruntime.get_device() != "CPU", reason="needs an onnxruntime with no GPU")
@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
@pytest.mark.parametrize("listed", [[], ["CUDAExecutionProvider", "TensorrtExecutionProvider"]])
def test_a_provider_that_does_not_work_is_an_error(monkeypatch, provider, listed):
    available = [*listed, "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: available)
    with pytest.raises(InputError, match=f"provider {provider}"):
        Model(AIR, "air", AIRFRAME, provider)
