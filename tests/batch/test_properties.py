"""Any soup, transform and settings give finite, closed parts or a clear refusal."""

import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from aissr.batch.converting.converter import Converter
from aissr.batch.options import Options, Tools
from aissr.engine import pipeline
from aissr.engine.errors import AissrError
from aissr.engine.meshes.triangles import triangulate
from aissr.engine.primitives import superquadric
from aissr.engine.primitives.box import Box
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.registry import METHODS
from aissr.engine.result.abstraction import Abstraction, Part
from aissr.engine.settings import ABSTRACTIONS, MOST_PARTS, Settings


def seeded(examples):
    return settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=examples,
        phases=[Phase.generate],  # shrinking a failure would take minutes
        suppress_health_check=[HealthCheck.too_slow],
    )


def several(element, count):
    return st.tuples(*[element] * count)


@st.composite
def poses(draw):
    angles, place = draw(several(st.floats(-4, 4), 3)), draw(several(st.floats(-100, 100), 3))
    mirror = np.diag([draw(st.sampled_from([1, -1])), 1, 1, 1])
    return trimesh.transformations.compose_matrix(angles=angles, translate=place) @ mirror


@st.composite
def soups(draw):
    """Random triangles: repeated, degenerate, flattened, sheared, far away, and with strays."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = draw(st.sampled_from([30, 200, 3, 4, 1]))
    vertices = rng.normal(size=(count, 3)).round(draw(st.sampled_from([9, 0])))
    vertices *= draw(several(st.sampled_from([1, 1, 30, 1e-4, 0]), 3))
    vertices[:, 0] += draw(st.floats(-2, 2)) * vertices[:, 1]
    vertices = trimesh.transform_points(vertices, draw(poses())) * 10.0 ** draw(st.integers(-6, 6))
    strays = draw(st.lists(st.sampled_from([np.nan, np.inf]), max_size=2))
    vertices[rng.integers(count, size=len(strays)), 0] = strays
    return vertices, rng.integers(count, size=(draw(st.sampled_from([12, 300, 2, 1, 0])), 3))


def valid_settings(method):
    return st.builds(
        Settings,
        method=st.just(method),
        max_parts=st.integers(1, MOST_PARTS if method == "network" else 6),
        detail=st.floats(0, 1),
        link_repeats=st.booleans(),
        abstraction=st.sampled_from(ABSTRACTIONS),
    )


sizes = several(st.floats(1e-6, 1e6), 3)
geometries = st.builds(Box, sizes) | st.builds(
    Superquadric,
    sizes,
    several(st.floats(*superquadric.EXPONENT_RANGE), 2),
    several(st.floats(-superquadric.MAX_TAPER, superquadric.MAX_TAPER), 2),
    several(st.floats(-superquadric.MAX_BEND, superquadric.MAX_BEND), 2),
    st.integers(1, 8),
)


def check(abstraction):
    assert abstraction.parts and 0 <= abstraction.fit <= 1
    text = abstraction.to_json()
    again = Abstraction.from_json(text)
    assert again.to_json() == text and again.kinds == abstraction.kinds
    for (vertices, faces), (same, _) in zip(abstraction.meshes(), again.meshes(), strict=True):
        assert np.isfinite(vertices).all() and np.array_equal(vertices, same)
        mesh = trimesh.Trimesh(vertices, triangulate(faces), process=False)
        assert mesh.is_watertight and mesh.is_winding_consistent


@seeded(100)
@given(st.lists(geometries, min_size=1, max_size=3), st.lists(poses(), min_size=1, max_size=4))
def test_any_valid_parameters_give_closed_meshes_and_json_that_round_trips(kinds, matrices):
    check(Abstraction(kinds, [Part(i % len(kinds), m, i) for i, m in enumerate(matrices)], 0.5))


@pytest.mark.parametrize("method", METHODS)
def test_any_soup_gives_closed_parts_or_a_refusal(method):
    results = []

    @seeded(30 if method == "network" else 8)
    @given(soups(), valid_settings(method))
    def abstract(soup, chosen):
        try:
            results.append(abstraction := pipeline.run(*soup, chosen))
        except AissrError as error:
            assert any(cause in str(error) for cause in ("zero area", "finite", "no faces"))
        else:
            assert len(abstraction.parts) <= chosen.max_parts
            check(abstraction)

    abstract()
    assert results


def test_any_soup_in_a_file_gives_a_glb_of_closed_parts_or_a_refusal(tmp_path):
    options = Options(Settings(method="network"), ("glb", "json"))
    converter, outcomes = Converter(options, Tools()), []

    @seeded(25)
    @given(soups(), st.sampled_from(["obj", "off"]))
    def convert(soup, suffix):
        vertices, faces = soup
        path = tmp_path / f"soup.{suffix}"
        with path.open("w") as file:
            obj = suffix == "obj"
            file.write("" if obj else f"OFF\n{len(vertices)} {len(faces)} 0\n")
            np.savetxt(file, vertices, "v " * obj + "%.17g %.17g %.17g")
            np.savetxt(file, faces + obj, ("f" if obj else "3") + " %d %d %d")
        outcomes.append(outcome := converter.convert(path, "soup"))
        if not outcome.files:
            assert any(cause in outcome.message for cause in ("zero area", "finite", "no faces"))
            return
        check(Abstraction.from_json(outcome.files[".json"]))
        (tmp_path / "parts.glb").write_bytes(outcome.files[".glb"])
        scene = trimesh.load(tmp_path / "parts.glb", process=False)
        assert len(scene.graph.nodes_geometry) == outcome.figures["parts"]
        assert np.isfinite(scene.bounds).all()
        for mesh in scene.geometry.values():  # glTF splits vertices where normals or UVs differ
            welded, index = np.unique(mesh.vertices, axis=0, return_inverse=True)
            assert trimesh.Trimesh(welded, index.ravel()[mesh.faces], process=False).is_watertight

    try:
        convert()
    finally:
        converter.close()
    assert sum(bool(outcome.files) for outcome in outcomes) >= 5
