"""The AISSR tab of the 3D viewport's sidebar."""

from collections.abc import Sequence
from typing import cast

import bpy
from bpy.types import Context, Mesh, Panel, UILayout
from mathutils import Color

from ...engine.primitives import PART_TYPES
from ...engine.primitives.sliders import RESOLUTION
from ...engine.registry import METHODS
from ...engine.settings import is_poor
from ..store.options import options_of
from ..store.preferences import PACKAGE
from ..store.properties import is_kind, kind_of, mesh_of, stored
from .actions import counted, is_editable_part, shown_result
from .assets import COLOURINGS
from .controls import title
from .curves import draw_curve
from .engine import draw_description, draw_setup
from .status import paragraph, status


class Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "AISSR"


class Folded(Sidebar):
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012


class OfResult(Sidebar):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(shown_result(context))


def _row(layout: UILayout, label: str) -> UILayout:
    """A row of buttons behind a label."""
    split = layout.split(factor=0.35, align=True)
    split.label(text=label)
    return split.row(align=True)


class AISSR_PT_abstract(Sidebar):
    bl_label = "Abstract"
    bl_order = 0

    def draw(self, context: Context) -> None:
        layout = self.layout
        if not draw_setup(layout, context):
            return
        options = options_of(context.scene)
        _row(layout, "Method").prop(options, "method", text="")
        own = METHODS[options.method].settings
        column = layout.column(align=True)
        for name in (name for name in own if name != "refine"):
            row = (
                column.grid_flow(columns=2, align=True)
                if name == "shapes"
                else column.row(align=True)
            )
            if name == "detail":  # which the network's own output and an exact count do without
                refined = options.refine or "refine" not in own
                row.active = refined and not (options.parts and "parts" in own)
            automatic = name == "parts" and not options.parts
            text = "" if name == "abstraction" else "Parts (automatic)" if automatic else None
            row.prop(options, name, text=text)
        column.prop(options, "max_parts")
        if "refine" in own:
            layout.prop(options, "refine")
        layout.prop(options, "link_repeats")
        layout.row().prop(options, "grouping", expand=True)
        if not status.run:
            row = layout.row()
            row.scale_y = 1.5
            row.operator("aissr.abstract_selected", icon="META_CUBE")
        for icon, text in status.notes:
            paragraph(layout, context, f"{text}.", icon)


class AISSR_PT_progress(Sidebar):
    # A panel of its own, or Blender draws the label that replaces a hovered bar as that bar.
    bl_label = "Progress"
    bl_parent_id = "AISSR_PT_abstract"
    bl_options = {"HIDE_HEADER"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(status.run or status.installation)

    def draw(self, context: Context) -> None:
        layout = self.layout
        work = status.run or status.installation
        row = layout.row(align=True)
        row.scale_y = 1.5
        row.progress(factor=work.progress, text=work.text)
        row.operator("aissr.cancel", text="", icon="X")


class AISSR_PT_advanced(Folded):
    bl_label = "Advanced"
    bl_parent_id = "AISSR_PT_abstract"

    def draw(self, context: Context) -> None:
        from ..setup.interpreter import is_ready

        layout = self.layout
        layout.prop(options_of(context.scene), "flip_mirrored")
        _row(layout, "Weights").prop(options_of(context.scene), "weights", text="")
        if is_ready():
            draw_description(layout, context)
        button = layout.operator("preferences.addon_show", text="Preferences", icon="PREFERENCES")
        button.module = PACKAGE


class AISSR_PT_result(OfResult):
    bl_label = "Result"
    bl_order = 1

    def draw(self, context: Context) -> None:
        from ..edit.links import by_kind
        from ..store.results import parts_of, sources_of

        layout = self.layout
        result = shown_result(context)
        kinds = by_kind(parts_of(result))
        parts = counted(sum(map(len, kinds.values())), "part")
        column = layout.column(align=True)
        column.label(text=result.name, icon="OUTLINER_COLLECTION")
        percent = int(stored(result).fit * 100 + 1e-4)  # down, so that 100 means what it says
        column.label(text=f"{parts}, {counted(len(kinds), 'kind')}, fit {percent}%")
        if is_poor(stored(result).fit, stored(result).worst_flaw):
            advice = "The fit is poor. Try Refined, with more Detail or Max Parts."
            paragraph(layout, context, advice, "ERROR")
        row = layout.row()
        row.enabled = bool(sources_of(result))
        row.row().prop(stored(result), "view", expand=True)
        row.operator("aissr.refit", text="Refit")


class AISSR_PT_kinds(OfResult):
    bl_label = "Kinds"
    bl_order = 2

    def draw(self, context: Context) -> None:
        from ..edit.links import by_kind
        from ..store.results import parts_of

        result, active = shown_result(context), context.view_layer.objects.active
        layout = self.layout
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for mesh, twins in by_kind(parts_of(result)).items():
            row = grid.row(align=True)
            swatch = row.row(align=True)
            swatch.ui_units_x = 1
            if material := twins[0].active_material:
                swatch.template_node_socket(color=_on_screen(material))
            name = mesh.name.removeprefix(f"{stored(result).title}_")
            text = f"{name}  \N{MULTIPLICATION SIGN}{len(twins)}" if len(twins) > 1 else name
            row.operator("aissr.select_kind", text=text, depress=active in twins).mesh = mesh.name


def _on_screen(material: bpy.types.Material) -> tuple[float, ...]:
    colour = cast(Sequence[float], material.diffuse_color)
    return (*Color(colour[:3]).from_scene_linear_to_srgb()[:], 1.0)


class AISSR_PT_part(Sidebar):
    bl_label = "Active Part"
    bl_order = 3

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.view_layer.objects.active
        return bool(obj and obj.type == "MESH" and kind_of(mesh_of(obj)).version)

    def draw(self, context: Context) -> None:
        from ..store.kinds.state import has_sliders

        layout = self.layout
        part = context.view_layer.objects.active
        mesh = mesh_of(part)
        if not is_kind(mesh):
            paragraph(layout, context, "Editing this part needs a newer AISSR.", "ERROR")
            return
        twins = mesh.users - mesh.use_fake_user - 1
        follow = f"{counted(twins, 'twin')} will follow" if twins > 0 else "No twins"
        layout.label(text=follow, icon="LINKED" if twins > 0 else "UNLINKED")
        layout.enabled = is_editable_part(part)
        if has_sliders(mesh):
            draw_curve(layout, context)
            self.draw_sliders(context, mesh)
        else:
            paragraph(layout, context, "This part was remeshed, so it has no sliders.", "INFO")
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("aissr.select_twins")
        row.operator("aissr.make_unique")
        column.operator("aissr.link_to_active")

    def draw_sliders(self, context: Context, mesh: Mesh) -> None:
        from ..edit.rebuilding import obstacle
        from ..store.kinds.storage import primitive_of

        layout = self.layout
        kind = kind_of(mesh)
        sliders = PART_TYPES[kind.type].sliders
        for slider in (slider for slider in sliders if slider != RESOLUTION):
            line = layout.row()
            line.active = slider not in primitive_of(mesh).idle_sliders
            row = _row(line, title(slider))
            short = len(slider.labels) == 2 and max(map(len, slider.labels)) == 1
            group = row if short else row.column(align=True)
            bar = not slider.unit and slider.low >= 0 and slider.high <= 2
            for index, label in enumerate(slider.labels or [""]):
                group.prop(kind, slider.name, index=index if label else -1, text=label, slider=bar)
        _row(layout, "Hold").prop(kind, "joint", text="")
        if RESOLUTION in sliders:
            reason = obstacle(mesh)
            row = layout.row()
            row.enabled = not reason
            row.prop(kind, RESOLUTION.name)
            if reason and not mesh.is_editmode:
                paragraph(layout, context, f"The faces are fixed, because {reason}.", "LOCKED")


class AISSR_PT_asset(OfResult, Folded):
    bl_label = "Finish"
    bl_order = 4

    def draw(self, context: Context) -> None:
        from ..edit.budget import triangle_count
        from ..store.results import parts_of

        layout = self.layout
        result = shown_result(context)
        row = _row(layout, "Colour")
        for by, text, _ in COLOURINGS:
            row.operator("aissr.colour", text=text, depress=stored(result).colours == by).by = by
        triangles = sum(triangle_count(mesh_of(part)) for part in parts_of(result))
        column = layout.column(align=True)
        column.operator("aissr.triangle_budget", text=f"Triangle Budget ({triangles:,} now)")
        column.operator("aissr.flip_mirror_twins")
        column.operator("aissr.join", text="Join into One Mesh")
        column = layout.column(align=True)
        column.label(text="Segment a copy of the source")
        row = column.row(align=True)
        row.operator("aissr.segment", text="By Part").by = "INSTANCE"
        row.operator("aissr.segment", text="By Class").by = "SEMANTIC"
        column.operator("aissr.separate_by_part")


CLASSES = (
    AISSR_PT_abstract,
    AISSR_PT_progress,
    AISSR_PT_advanced,
    AISSR_PT_result,
    AISSR_PT_kinds,
    AISSR_PT_part,
    AISSR_PT_asset,
)
