"""A contact sheet: each source beside its parts, with one colour a kind. Meshes are Y-up."""

import colorsys

import numpy as np
import trimesh
from PIL import Image, ImageDraw

SIZE = 200
COLUMNS = 5
VIEW = trimesh.transformations.euler_matrix(-0.4, 0.65, 0)[:3, :3]  # right, up and back


def picture(meshes: list[trimesh.Trimesh], colours: list, frame: trimesh.Trimesh) -> Image.Image:
    """An orthographic view that holds `frame`. Each mesh is outlined."""
    scene = trimesh.util.concatenate(meshes)
    owner = np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes])
    seen = frame.vertices @ VIEW
    low, high = seen.min(0), seen.max(0)
    steps = np.linspace(-0.53, 0.53, 2 * SIZE) * (high - low)[:2].max()
    right, up = np.meshgrid(steps, -steps)
    origins = np.stack([right, up, np.full_like(up, 2 * frame.scale)], -1) + (low + high) / 2
    origins = origins.reshape(-1, 3) @ VIEW.T
    face = scene.ray.intersects_first(origins, np.tile(-VIEW[:, 2], (len(origins), 1)))
    light = 0.35 + 0.65 * abs(scene.face_normals[face] @ VIEW @ (0.35, 0.6, 0.72))
    pixels = np.where(face[:, None] < 0, 1, np.array(colours)[owner[face]] * light[:, None])
    ids = np.where(face < 0, -1, owner[face]).reshape(right.shape)
    pixels[((ids != np.roll(ids, 1, 0)) | (ids != np.roll(ids, 1, 1))).ravel()] = 0.15
    return Image.fromarray((255 * pixels).astype(np.uint8).reshape(*ids.shape, 3)).reduce(2)


def contact_sheet(entries: list[tuple[str, trimesh.Trimesh, list, list]]) -> Image.Image:
    """Each entry is a name, the source, its parts, and each part's kind."""
    sheet = Image.new("RGB", (2 * SIZE * COLUMNS, SIZE * -(-len(entries) // COLUMNS)), "white")
    for i, (name, source, parts, kinds) in enumerate(entries):
        x, y = 2 * SIZE * (i % COLUMNS), SIZE * (i // COLUMNS)
        ids = np.unique(kinds, return_inverse=True)[1]
        colours = [colorsys.hsv_to_rgb(k * 0.382 % 1, 0.7 - 0.2 * (k % 3), 1) for k in ids]
        sheet.paste(picture([source], [(0.8, 0.8, 0.8)], source), (x, y))
        sheet.paste(picture(parts, colours, source), (x + SIZE, y))
        ImageDraw.Draw(sheet).text((x + 2, y), f"{name} {len(parts)}/{ids.max() + 1}", "black")
    return sheet
