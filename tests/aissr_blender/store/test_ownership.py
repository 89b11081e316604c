"""Every operator, in scenes full of the user's work, leaves that work as it was."""

import re
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

from aissr.aissr_blender.addon import CLASSES
from aissr.aissr_blender.build import runs
from aissr.aissr_blender.build.abstracting import Abstracting
from aissr.aissr_blender.store.properties import is_bound
from aissr.aissr_blender.store.results import is_edited, parts_of
from aissr.aissr_blender.ui.adding import CLASSES as ADDING_CLASSES
from aissr.aissr_blender.ui.engine import CLASSES as ENGINE_CLASSES
from aissr.engine.settings import Settings

from ..scenes import (
    add,
    drive,
    duplicate,
    load_collection,
    points,
    results,
    select,
    table_abstraction,
    table_mesh,
    table_result,
)

pytestmark = pytest.mark.usefixtures("addon")
ops = bpy.ops.aissr


def key(block, path, first, second):
    for frame, value in ((10, second), (1, first)):
        setattr(block, path, value)
        block.keyframe_insert(path, frame=frame)


def place(obj):
    """Where it is on two frames."""
    places = []
    for frame in (10, 1):
        bpy.context.scene.frame_set(frame)
        places.append(np.array(obj.matrix_world))
    return np.array(places)


def box(obj):
    """Its bounds on two frames, coarse enough for any resolution."""
    boxes = []
    for frame in (10, 1):
        bpy.context.scene.frame_set(frame)
        boxes.append([points(obj).min(axis=0), points(obj).max(axis=0)])
    return Roughly(np.array(boxes))


class Roughly:
    def __init__(self, values):
        self.values = values

    def __eq__(self, other):
        return np.allclose(self.values, other.values, atol=0.02)

    def __repr__(self):
        return repr(self.values)


def saved(block):
    """Its name, if it would still be in a saved file."""
    return block.users > 0 and block.name


def shader(material):
    return next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")


# A scene adds the user's work to a table with a result, and returns a function that looks at it.
# `t.leg` is a mirror twin.


def linked_scene_copy(t):
    first = bpy.context.scene
    bpy.ops.scene.new(type="LINK_COPY")
    assert bpy.context.scene != first
    return lambda: [len(parts_of(result)) >= 5 for result in first.collection.children]


def part_in_another_scene(t):
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(t.top)
    return lambda: other.objects[:]


def render_flags(t):
    t.leg.visible_shadow, t.leg.pass_index, t.top.hide_render = False, 3, True
    return lambda: [t.leg.visible_shadow, t.leg.pass_index, t.top.hide_render]


def keyframed_material(t):
    material = t.leg.active_material
    key(shader(material).inputs["Roughness"], "default_value", 0.5, 0.9)
    return lambda: [saved(material), bool(material.node_tree.animation_data.action)]


def edited_material(t):
    material = t.leg.active_material
    material.name, material.use_backface_culling = "Brass", True
    return lambda: [saved(material), t.leg.data.materials[0] == material or t.relinked]


def edited_part_colour(t):
    ops.colour(by="PART")
    renamed, edited = t.leg.active_material, t.top.active_material
    renamed.name, shader(edited).inputs["Metallic"].default_value = "Brass", 1
    return lambda: [saved(renamed), saved(edited)]


def edited_segment_colour(t):
    ops.segment()
    t.active = bpy.context.object
    material = t.active.data.materials[-1]
    material.name, material.diffuse_color = "Brass", (1, 0.8, 0, 1)
    return lambda: saved(material)


def segments_in_use(t):
    ops.segment()
    copy = t.active = bpy.context.object
    copy.name = "Painted"
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(copy)
    return lambda: [copy.name, len(copy.data.polygons), other.objects[:]]


def camera_focus(t):
    camera = add("Camera", bpy.data.cameras.new("Camera")).data
    camera.dof.focus_object = t.leg
    return lambda: [camera.dof.focus_object, place(t.leg)[:, :3, 3]]


def driver_targets(t):
    lamp, scene = add("Lamp", bpy.data.lights.new("Lamp", "POINT")).data, bpy.context.scene
    drive(lamp, "energy", t.leg, "scale[0]")
    drive(scene, "audio_volume", t.top, "location[2]")
    drivers = [owner.animation_data.drivers[0].driver for owner in (lamp, scene)]
    return lambda: [[d.variables[0].targets[0].id for d in drivers], t.leg.scale.x]


def constraint_target(t):
    follower = add("Follower", None)
    follower.constraints.new("COPY_TRANSFORMS").target = t.leg
    return lambda: place(follower)


def scene_properties(t):
    scene = bpy.context.scene
    scene["targets"] = {"best": t.leg}
    return lambda: scene["targets"]["best"]


def holdout(t):
    def own():
        return bpy.context.view_layer.layer_collection.children[t.result.name]

    own().holdout = True
    return lambda: own().holdout


def second_material(t):
    t.leg.data.materials.append(None)
    slot, material = t.leg.material_slots[1], bpy.data.materials.new("Felt")
    slot.link = "OBJECT"
    slot.material = material
    return lambda: saved(material)


def exporters(t):
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children[t.result.name]
    bpy.ops.collection.exporter_add(name="IO_FH_obj")
    return lambda: len(t.result.exporters)


def instanced(t):
    instance = add("Instance", None)
    instance.instance_type, instance.instance_collection = "COLLECTION", t.result
    return lambda: [instance.instance_collection, t.top.hide_render and not is_bound(t.result)]


def nested_result(t):
    inner, *_ = table_result(table_mesh("Stool"))
    bpy.context.scene.collection.children.unlink(inner)
    t.result.children.link(inner)
    parts = parts_of(inner)

    def look():
        facts = [(p.name, p.data.name, p.active_material.name, p.visible_get()) for p in parts]
        return [inner in results(), facts, points(*parts)]

    return look


def names(t):
    t.leg.name, t.legs[0].name = "Wobbly", "Table_Post_Front"
    return lambda: [t.leg.name, t.legs[0].name]


def children(t):
    vase, clock = table_mesh("Vase"), add("Clock", None)
    vase.parent, vase.location = t.leg, (0.1, 0.2, 0.3)
    clock.parent = t.leg
    key(clock, "location", (1, 0, 0), (0, 2, 0))
    t.result.objects.link(vase)
    bpy.context.scene.collection.objects.unlink(vase)
    return lambda: [place(vase), place(clock), vase.visible_get(), vase.hide_render]


def vertex_children(t):
    one, three = add("Knob", None), add("Label", None)
    one.parent = three.parent = t.leg
    one.parent_type, three.parent_type = "VERTEX", "VERTEX_3"
    one.parent_vertices = three.parent_vertices = (20, 70, 150)
    return lambda: [place(one), place(three)]


def keyframed_part(t):
    key(t.leg, "scale", t.leg.scale[:], (-1, 1, 1.5))
    key(t.leg, "rotation_euler", t.leg.rotation_euler[:], (0, 0.5, 0))
    t.leg.data.aissr.bend = (0.4, 0)
    return lambda: place(t.leg)


def array_modifier(t):
    t.leg.modifiers.new("Row", "ARRAY").relative_offset_displace = (3, 0, 0)
    return lambda: box(t.leg)


def sculpted_binding(t):
    ops.bind_source()
    t.source.data.shape_keys.key_blocks["AISSR"].data[0].co.z += 0.01
    return lambda: points(t.source)


def second_result(t):
    parts = [obj for obj in duplicate(t.result.aissr.root, t.top, *t.legs) if obj.data]
    return lambda: [[part.name for part in parts], points(*parts)]


def from_library(t, override):
    path = t.folder / "library.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.read_homefile(use_empty=True)
    load_collection(path, link=True)
    t.result = results()[0]
    if override:
        linked, context = t.result, bpy.context
        t.result = linked.override_hierarchy_create(
            context.scene, context.view_layer, do_fully_editable=True
        )
        if linked in context.scene.collection.children[:]:
            context.scene.collection.children.unlink(linked)
    parts = sorted(parts_of(t.result), key=lambda part: part.aissr_part)
    t.top, *t.legs = parts[-5:]
    t.beam, t.leg, t.source = t.top, t.legs[1], t.result.aissr.sources[0].object

    def look():
        facts = [(p.name, p.data, p.active_material, p.scale[:], p.display_type) for p in parts]
        return [facts, points(*parts), t.source.data.shape_keys, len(t.result.objects)]

    return look


def linked(t):
    return from_library(t, override=False)


def overridden(t):
    return from_library(t, override=True)


SCENES = [
    *(linked_scene_copy, part_in_another_scene, render_flags, keyframed_material, edited_material),
    *(edited_part_colour, edited_segment_colour, segments_in_use, camera_focus, driver_targets),
    *(constraint_target, exporters, instanced, nested_result, names, children, vertex_children),
    *(keyframed_part, array_modifier, sculpted_binding, second_result, linked, overridden),
    *(scene_properties, holdout, second_material),
]
# These hold work that is in the result itself, which `edited="REPLACE"` gives up.
INSIDE = (
    *(render_flags, edited_material, exporters, names, keyframed_part, array_modifier, holdout),
)


def link_to_active(t):
    """To a kind whose axes lie otherwise, so that the leg has to turn."""
    select(t.beam, t.leg)
    t.relinked = True
    ops.link_to_active()


def with_binding(end):
    def act(t):
        if not t.result.aissr.binding.version:
            ops.bind_source()
        end()

    return act


def export(t):
    ops.export_colliders(target="blender", filepath=str(t.folder / "Table"))


def import_json(t):
    (t.folder / "Table.json").write_text(table_abstraction().to_json())
    ops.import_json(filepath=str(t.folder / "Table.json"))


def switch(t):
    for view in ("SOURCE", "PARTS", "BOTH"):
        t.result.aissr.view = view


ACTIONS = {
    "abstract_selected": lambda t: ops.abstract_selected(),
    "abstract_selected replace": lambda t: ops.abstract_selected(edited="REPLACE"),
    "refit": lambda t: ops.refit(),
    "select_twins": lambda t: ops.select_twins(),
    "select_kind": lambda t: ops.select_kind(mesh=t.leg.data.name),
    "make_unique": lambda t: ops.make_unique(),
    "link_to_active": link_to_active,
    "add_superquadric": lambda t: ops.add_superquadric(),
    "edit_curve": lambda t: ops.edit_curve(show=False),
    "add_point": lambda t: [ops.add_sweep(), ops.add_point()],
    "remove_point": lambda t: [ops.add_sweep(), ops.remove_point()],
    "colour": lambda t: [ops.colour(by=by) for by in ("SOURCE", "PART", "KIND")],
    "triangle_budget": lambda t: ops.triangle_budget(triangles=900),
    "flip_mirror_twins": lambda t: ops.flip_mirror_twins(),
    "show_error": lambda t: [ops.show_error(), ops.show_error()],
    "hide_error": lambda t: [ops.hide_error(), ops.show_error(), ops.hide_error()],
    "frame_flaw": lambda t: ops.frame_flaw(),
    "join": lambda t: ops.join(),
    "segment": lambda t: ops.segment(),
    "separate_by_part": lambda t: ops.separate_by_part(),
    "import_json": import_json,
    "bind_source": lambda t: ops.bind_source(),
    "bind_source copy": lambda t: ops.bind_source(copy=True),
    "apply_binding": with_binding(ops.apply_binding),
    "unbind": with_binding(ops.unbind),
    "export_colliders": export,
    "cancel": lambda t: ops.cancel(),
    "switch": switch,
}
REFUSALS = "linked from another file|cannot be linked|cannot place|is bound|have no source"


@pytest.fixture
def known_answers(monkeypatch):
    """The table's parts are known, so no run waits for the engine. A refit changes nothing."""

    def wait(run):
        run.solved += [task.parts or table_abstraction() for task in run.tasks]

    monkeypatch.setattr(runs.Run, "wait", wait)


def start(folder, action):
    bpy.ops.wm.read_homefile(use_empty=True)
    source = table_mesh()
    result, top, legs = table_result(source)
    t = SimpleNamespace(source=source, result=result, top=top, legs=legs, leg=legs[1])
    t.folder, t.active, t.relinked = folder, None, False
    if action is link_to_active:
        select(top)
        ops.add_superquadric(size=(0.8, 0.12, 0.12), roundness=(0.05, 0.05))
        t.beam = bpy.context.object
    return t


def same(a, b):
    if isinstance(a, np.ndarray):
        return a.shape == b.shape and np.allclose(a, b, atol=1e-5)
    return len(a) == len(b) and all(map(same, a, b)) if isinstance(a, list) else a == b


def look_at_source(source):
    mesh = source.data
    vertices = np.array([vertex.co for vertex in mesh.vertices])
    return [
        source.name,
        mesh.materials[:],
        len(mesh.polygons),
        np.array(source.matrix_world),
    ], vertices


@pytest.mark.usefixtures("known_answers")
@pytest.mark.parametrize("scene", SCENES)
def test_every_operator_leaves_all_that_is_the_users_as_it_was(scene, tmp_path):
    for name, action in ACTIONS.items():
        if name.endswith("replace") and scene in INSIDE:
            continue
        t = start(tmp_path, action)
        look = scene(t)
        t.leg.hide_set(False)
        select(t.active if name == "separate_by_part" and t.active else t.leg)
        before, (source, vertices) = look(), look_at_source(t.source)
        try:
            action(t)
        except RuntimeError as error:
            assert re.search(REFUSALS, str(error)), name
        bpy.context.view_layer.update()
        after = look()
        assert same(before, after), (name, before, after)
        assert same(source, look_at_source(t.source)[0]), name
        assert name == "apply_binding" or same(vertices, look_at_source(t.source)[1]), name


def test_that_test_has_every_operator():
    engine = {cls.bl_idname for cls in ENGINE_CLASSES}  # which do not touch the scene
    engine.add("aissr.drag_point")  # which needs a window, and edits as the sliders do
    operators = {cls.bl_idname for cls in CLASSES if issubclass(cls, bpy.types.Operator)} - engine
    adding = {cls.bl_idname for cls in ADDING_CLASSES}  # add_superquadric stands for them all
    assert operators - adding <= {f"aissr.{name}" for name in ACTIONS}


@pytest.mark.parametrize("scene", [linked, overridden])
def test_operators_and_sliders_refuse_linked_data(scene, tmp_path):
    t = start(tmp_path, None)
    ops.bind_source()
    look = scene(t)
    local, *_ = table_result(table_mesh("Stool"))
    select(t.leg, t.top)
    before, kind = look(), t.leg.data.aissr
    reading = {"abstract_selected", "select_kind", "export_colliders", "frame_flaw", "cancel"}
    adding = {"add_superquadric", "import_json"}
    for name in set(dir(ops)) & set(ACTIONS) - reading - adding:
        with pytest.raises(RuntimeError, match="is linked from another file"):
            getattr(ops, name)()
    kind.size, kind.roundness, kind.taper, kind.bend = (1, 1, 1), (1, 1), (0.2, 0), (1, 0)
    kind.resolution, t.result.aissr.binding.blend = 3, 20
    assert same(before, look()) and not is_edited(local)


def test_a_local_part_with_a_linked_mesh_is_refused_too(tmp_path):
    _, top, _ = table_result()
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {top.data})
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.meshes = [top.data.name]
    top.data = wanted.meshes[0]
    with pytest.raises(RuntimeError, match="Table_Slab is linked from another file"):
        ops.triangle_budget()


@pytest.mark.usefixtures("known_answers")
def test_a_result_that_two_scenes_share_is_replaced_in_this_one_alone(tmp_path):
    t, first = start(tmp_path, None), bpy.context.scene
    linked_scene_copy(t)
    select(t.source)
    ops.abstract_selected()
    assert len(results()) == 1 and results() != [t.result]
    assert first.collection.children[:] == [t.result] and not is_edited(t.result)


@pytest.mark.usefixtures("known_answers")
def test_replacing_a_bound_result_gives_the_source_its_shape_back(tmp_path):
    t = start(tmp_path, None)
    before = points(t.source)
    ops.bind_source()
    t.leg.data.aissr.size[2] = 1.5
    run = Abstracting([("Table", [t.source])], Settings(), [], False, [t.result])
    assert same(run.tasks[0].shape[0], before) and not same(points(t.source), before)
    ops.abstract_selected(edited="REPLACE")
    assert same(points(t.source), before) and not t.source.data.shape_keys
    assert len(results()) == 1


@pytest.mark.parametrize("scene", [render_flags, keyframed_material, camera_focus, exporters])
def test_such_work_counts_as_an_edit_and_so_is_asked_about(scene, tmp_path):
    t = start(tmp_path, None)
    assert not is_edited(t.result)
    scene(t)
    assert is_edited(t.result)


def test_remove_negative_scale_flips_what_it_can_and_names_the_rest(tmp_path, capfd):
    t = start(tmp_path, None)
    array_modifier(t)
    other = t.legs[2]
    other.modifiers.new("Bevel", "BEVEL")
    key(other, "location", other.location[:], (0, 0, 3))
    before = box(other)
    ops.flip_mirror_twins()
    assert min(other.scale) > 0 > min(t.leg.scale) and box(other) == before
    assert (
        f"{t.leg.name} keeps its negative scale, because its modifier Row" in capfd.readouterr().out
    )


@pytest.mark.parametrize("recorded", [True, False], ids=["today", "version 0.1"])
def test_generated_names_and_colours_are_still_replaced(recorded, tmp_path):
    t = start(tmp_path, None)
    ops.colour(by="PART")
    if not recorded:
        for block in (*bpy.data.objects, *bpy.data.meshes, *bpy.data.materials):
            block.property_unset("aissr_name")
    t.legs[2].name = "Left_Post_1"
    ops.colour(by="KIND")
    select(t.leg, t.legs[2])
    ops.make_unique(together=True)
    assert (t.leg.name, t.legs[2].name) == ("Table_Post2_1", "Left_Post_1")
    select(t.legs[0], t.leg, t.legs[2])
    ops.link_to_active()
    assert bpy.data.meshes.keys() == ["Table", "Table_Post", "Table_Slab"]
    assert bpy.data.materials.keys() == ["Steel", "Table_Post", "Table_Slab", "Wood"]


def test_link_to_active_keeps_a_mesh_that_was_modelled_by_hand(tmp_path):
    t = start(tmp_path, None)
    mesh = t.top.data
    mesh.vertices[0].co.x += 0.1
    select(t.leg, t.top)
    ops.link_to_active()
    assert t.top.data == t.leg.data and saved(mesh)
