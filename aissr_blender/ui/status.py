"""What the panel shows that is not stored in the file: work in progress, and messages."""

import textwrap
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import bpy
from bpy.types import Context, UILayout

if TYPE_CHECKING:
    from ..build.runs import Run
    from ..setup.installation import Installation

Icon = Literal["NONE", "INFO", "ERROR", "LOCKED", "CHECKMARK", "INTERNET_OFFLINE", "TIME"]


@dataclass
class Status:
    run: "Run | None" = None
    installation: "Installation | None" = None
    notes: list[tuple[Icon, str]] = field(default_factory=list)  # of the last run: icon and text
    setup_note: str = ""
    editing_curve: bool = False  # whether the viewport shows the active part's points

    def cancel_run(self) -> None:
        if self.run:
            self.run.cancel()
        self.run = None

    def cancel_all(self) -> None:
        self.cancel_run()
        if self.installation:
            self.installation.cancel()
        self.installation = None


status = Status()


def sentence(text: object) -> str:
    """An error's message as the interface shows it."""
    words = str(text)
    return words[:1].upper() + words[1:]


def redraw() -> None:
    context = bpy.context
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if (area.type, region.type) in (("VIEW_3D", "UI"), ("PREFERENCES", "WINDOW")):
                    region.tag_redraw()


def paragraph(layout: UILayout, context: Context, text: str, icon: Icon = "NONE") -> None:
    """Labels do not wrap, so this breaks the text to the region's width."""
    margin = 60 if icon == "NONE" else 85
    width = context.region.width / context.preferences.system.ui_scale - margin
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(10, int(width / 6.1)))):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon)
