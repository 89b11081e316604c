"""What renders is what the Source, Parts and Both switch shows."""

import bpy
import numpy as np
import pytest

from aissr.aissr_blender.store.results import is_edited, parts_of
from aissr.aissr_blender.view.rendering import paused
from aissr.aissr_blender.view.viewing import present_new

from ..scenes import add, load_collection, results, select, table_mesh, table_result

pytestmark = pytest.mark.usefixtures("addon")
ops = bpy.ops.aissr
PARTS = {"Table_Slab_1", *(f"Table_Post_{number}" for number in (1, 2, 3, 4))}
SHOWN = {"SOURCE": {"Table"}, "PARTS": PARTS, "BOTH": {"Table", *PARTS}}


def rendered():
    bpy.context.view_layer.update()
    return {obj.name for obj in bpy.context.scene.objects if obj.data and not obj.hide_render}


def visible():
    return {obj.name for obj in bpy.context.visible_objects if obj.data}


def save(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "table.blend"))
    return str(folder / "table.blend")


def test_renders_follow_the_switch_which_is_no_edit():
    result, *_ = table_result()
    for view in ("PARTS", "SOURCE", "BOTH", "SOURCE", "PARTS"):
        result.aissr.view = view
        assert rendered() == visible() == SHOWN[view] and not is_edited(result)


def add_camera():
    """Above the table."""
    scene = bpy.context.scene
    scene.camera = add("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.location.z = 4
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.film_transparent, scene.render.resolution_percentage = True, 1


def renders_anything(scene, folder):
    scene.render.filepath = str(folder / "render.png")
    bpy.ops.render.render(write_still=True, scene=scene.name)
    return np.any(bpy.data.images.load(scene.render.filepath).pixels[:][3::4])


def test_a_real_render_shows_the_source_only_when_the_switch_does(tmp_path):
    result, *_ = table_result()
    result.aissr.root.location.x = 100
    add_camera()
    for result.aissr.view, covered in (("PARTS", False), ("SOURCE", True)):
        assert renders_anything(bpy.context.scene, tmp_path) == covered


def test_a_click_shows_and_renders_the_new_result_alone():
    mine, top, _ = table_result()
    top.location.z += 0.1
    ops.join()
    new, *_ = table_result(bpy.data.objects["Table"])
    present_new([new], [mine])
    assert rendered() == visible() == {part.name for part in parts_of(new)}


@pytest.mark.parametrize("operator", ["join", "segment", "separate_by_part"])
def test_a_copy_renders_alone_until_the_switch_is_used(operator):
    result, *_ = table_result()
    getattr(ops, operator)()
    assert rendered() == visible() == {obj.name for obj in bpy.context.selected_objects}
    result.aissr.view = "PARTS"
    assert rendered() == visible() == PARTS


def test_a_copy_that_was_moved_aside_stays():
    result, *_ = table_result()
    ops.join()
    bpy.context.object.location.x = 5
    result.aissr.view = "SOURCE"
    assert rendered() == visible() == {"Table", "Table_Joined"}


def test_the_users_own_render_flags_stay():
    result, top, _ = table_result()
    top.hide_render = True
    for result.aissr.view in ("SOURCE", "PARTS"):
        pass
    assert rendered() == PARTS - {top.name}


def test_parts_that_the_user_keeps_out_of_renders_are_a_proxy_for_the_source():
    result, top, legs = table_result()
    for part in (top, *legs):
        part.hide_render = True
    result.aissr.view = "PARTS"
    assert rendered() == {"Table"}


def test_the_eye_moves_the_switch_and_renders_with_it():
    result, top, _ = table_result()
    source = bpy.data.objects["Table"]
    source.hide_set(True)
    assert rendered() == PARTS and result.aissr.view == "PARTS"
    source.hide_set(False)
    top.hide_set(True)
    assert rendered() == SHOWN["BOTH"] and result.aissr.view == "BOTH"


def test_a_source_renders_again_once_it_is_shown_though_the_result_is_gone():
    result, *_ = table_result()
    result.aissr.view = "PARTS"
    bpy.data.batch_remove([*result.objects, result])
    bpy.data.objects["Table"].hide_set(False)
    assert rendered() == {"Table"}


def test_reading_a_hidden_source_leaves_it_out_of_renders(tmp_path):
    result, *_ = table_result()
    result.aissr.view = "PARTS"
    ops.export_colliders(target="mujoco", filepath=str(tmp_path / "Table"))
    assert rendered() == visible() == PARTS


def test_binding_renders_the_source_and_gives_the_parts_back():
    result, *_ = table_result()
    result.aissr.view = "SOURCE"
    ops.bind_source(copy=True)
    assert rendered() == {"Table_Bound"}
    ops.unbind()
    result.aissr.view = "PARTS"
    assert rendered() == PARTS


@pytest.mark.parametrize("state", ["SOURCE", "PARTS", "joined"])
def test_an_appended_result_shows_and_renders_as_it_was_saved(state, tmp_path):
    result, *_ = table_result()
    if state == "joined":
        ops.join()
    else:
        result.aissr.view = state
    path = save(tmp_path)
    bpy.ops.wm.read_homefile(use_empty=True)
    load_collection(path, link=False)
    assert rendered() == visible() == SHOWN.get(state, {"Table_Joined"})


def test_a_hidden_source_that_is_appended_alone_renders(tmp_path):
    table_result()[0].aissr.view = "PARTS"
    path = save(tmp_path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{path}/Object/", filename="Table")
    assert rendered() == visible() == {"Table"}


def test_a_file_whose_hidden_source_still_renders_is_put_right_on_opening(tmp_path):
    """As version 0.1 stored it."""
    table_result()
    bpy.data.objects["Table"].hide_set(True)
    with paused():
        path = save(tmp_path)
    assert not bpy.data.objects["Table"].hide_render
    bpy.ops.wm.open_mainfile(filepath=path)
    assert rendered() == PARTS and not is_edited(results()[0])


def test_another_scene_goes_on_rendering_the_source(tmp_path):
    source, first = table_mesh(), bpy.context.scene
    add_camera()
    bpy.ops.scene.new(type="LINK_COPY")
    second = bpy.context.scene
    result, *_ = table_result(source)
    result.aissr.root.location.x, result.aissr.view = 100, "PARTS"
    assert renders_anything(first, tmp_path) and not renders_anything(second, tmp_path)


def test_instances_of_the_source_go_on_rendering():
    source, props = table_mesh(), bpy.data.collections.new("Props")
    props.objects.link(source)
    instance = add("Instance", None)
    instance.instance_type, instance.instance_collection = "COLLECTION", props
    table_result(source)[0].aissr.view = "PARTS"
    assert "Table" in rendered()


def test_parts_that_geometry_nodes_instance_later_render_again():
    result, *_ = table_result()
    result.aissr.view = "SOURCE"
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    tree.nodes.new("GeometryNodeCollectionInfo").inputs["Collection"].default_value = result
    add("Floor", bpy.data.meshes.new("Floor")).modifiers.new("Scatter", "NODES").node_group = tree
    assert rendered() >= PARTS


def test_an_instance_of_parts_that_their_library_hides_renders(tmp_path):
    table_result()[0].aissr.view = "SOURCE"
    path = save(tmp_path)
    bpy.ops.wm.read_homefile(use_empty=True)
    add_camera()
    bpy.ops.wm.link(directory=f"{path}/Collection/", filename="Table_Parts")
    assert renders_anything(bpy.context.scene, tmp_path)


def test_an_overridden_source_renders_again_after_reopening(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {table_mesh()})
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.link(directory=f"{tmp_path}/library.blend/Object/", filename="Table")
    source = bpy.data.objects["Table"].override_create(remap_local_usages=True)
    table_result(source)[0].aissr.view = "PARTS"
    bpy.ops.wm.open_mainfile(filepath=save(tmp_path))
    assert rendered() == PARTS
    results()[0].aissr.view = "SOURCE"
    assert rendered() == {"Table"}


def test_a_linked_source_follows_the_switch_too(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {table_mesh()})
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.link(directory=f"{tmp_path}/library.blend/Object/", filename="Table")
    select(bpy.data.objects["Table"])
    table_result(bpy.data.objects["Table"])[0].aissr.view = "PARTS"
    bpy.ops.wm.open_mainfile(filepath=save(tmp_path))
    assert rendered() == PARTS
    results()[0].aissr.view = "SOURCE"
    assert rendered() == {"Table"}


def test_undo_takes_renders_back_with_the_switch():
    result, *_ = table_result()
    for result.aissr.view in ("PARTS", "SOURCE"):
        bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert rendered() == visible() == PARTS
