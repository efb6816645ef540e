import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest

from micrograd_cz import DAGNetwork, generate_exercises, load_exercises, losses

DIRECTORY = Path(__file__).parent
SKIP_EDGES = dict.fromkeys([(3, 0), (3, 1), (3, 2), (4, 3), (4, 1), (4, 0)], 0)


def test_format_version_1_loads_with_the_answers_calculated_by_hand():
    (exercise,) = exam = load_exercises(DIRECTORY / "network-exam-v1.json")
    assert exercise.answers == {"E": 1 / 8, "dE/dw3,1": -1 / 16, "new w3,1": 17 / 32}
    assert (exam.fingerprint, exercise.number, exercise.x) == ("ABC234", 2, [1, 2])
    assert exercise.count_points({"dE/dw3,1": "1/16", "new w3,1": "15/32"}) == 3
    (exercise,) = load_exercises(DIRECTORY / "formula-exam-v1.json")
    assert exercise.answers == {"u1": -6, "u2": -2, "u4": 5, "y": -1, "dy/du2": -4, "dy/da": 12}
    (exercise,) = load_exercises(DIRECTORY / "updates-exam-v1.json")
    assert [*exercise.answers.values()] == [2, 3, -3 / 4]
    assert exercise.grade_answers(dict(zip(exercise.answers, [4, 8, -1]))).fitting_variant == 1


def test_a_stored_slice_recognizes_the_key_of_a_variant_outside_it(tmp_path):
    exam = generate_exercises("2-2-1", 2)
    exam[:1].save(tmp_path / "exam.json")
    (exercise,) = load_exercises(tmp_path / "exam.json")
    assert exercise.grade_answers(exam[1].answers).fitting_variant == 2


def test_the_file_states_the_options_that_were_left_at_their_defaults(tmp_path):
    generate_exercises("1-1", 1).save(tmp_path / "exam.json")
    options = json.loads((tmp_path / "exam.json").read_text())["options"]
    expected = {"loss": "squared_error", "reduction": "sum", "notation": "course", "momentum": 0}
    assert options.items() >= expected.items()


@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        ("2-2-1", {"steepness": 2, "learning_rate": np.float32(0.5), "lang": "cs", "bias": False}),
        ("2-2-2", {"activation": "tanh", "output": "softmax", "notation": "bishop"}),
        ("2-1", {"loss": losses.binary_cross_entropy, "form": "matrix", "sample_count": 2}),
        ("1-1", {"output": "identity", "learning_rate": 0.25, "iterations": 2, "momentum": 0.5}),
        (DAGNetwork(SKIP_EDGES, "relu"), {"questions": {"gradient": 2, "E": 5}}),
        ("n = α*b; max(n, c) / b", {"lang": "cs"}),
        ("gradient = a*b; gradient + c", {"questions": "forward"}),
    ],
)
def test_a_loaded_exam_has_the_same_sheets_and_key(architecture, options, tmp_path):
    exam = generate_exercises(architecture, 2, **options)
    exam.save(tmp_path / "exam.json")
    loaded_exam = load_exercises(tmp_path / "exam.json")
    assert [*map(str, loaded_exam)] == [*map(str, exam)]
    for copy in loaded_exam, pickle.loads(pickle.dumps(exam)):
        assert [x.answers for x in copy] == [x.answers for x in exam]


@pytest.mark.parametrize(
    ("edit", "message_pattern"),
    [
        (lambda x: x.update(format_version=2), "newer than 1; upgrade"),
        (lambda x: x.pop("points"), "no entry 'points'"),
        (lambda x: x["variants"].clear(), "number of variants"),
        (lambda x: x["variants"].extend(x["variants"]), "variant 2 twice"),
        (lambda x: x["variants"][0]["givens"].update(d=[0]), "variant 2 has dE/dw3,1 = -0.0625"),
        (lambda x: x["variants"][0]["answers"].update(E=math.nan), "E = nan"),
        (lambda x: x["network"].update(sizes=[9999, 9999, 1]), "at most 300"),
    ],
)
def test_a_damaged_file_raises(edit, message_pattern, tmp_path):
    entries = json.loads((DIRECTORY / "network-exam-v1.json").read_text())
    edit(entries)
    (tmp_path / "exam.json").write_text(json.dumps(entries))
    with pytest.raises(ValueError, match=rf"cannot load .*exam\.json.*{message_pattern}"):
        load_exercises(tmp_path / "exam.json")


def test_a_custom_loss_cannot_be_stored(tmp_path):
    exam = generate_exercises("1-1", 1, loss=lambda y, d: (y - d) ** 4)
    with pytest.raises(ValueError, match="custom loss"):
        exam.save(tmp_path / "exam.json")
    assert not [*tmp_path.iterdir()]
