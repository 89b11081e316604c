"""Furniture, aircraft, vehicles and animals with random proportions and optional parts."""

from collections.abc import Callable

import numpy as np

from .kit import BALL, BOX, CAPSULE, CORNERS, CYLINDER, FORE_AND_AFT, PAIR, Kit, Pair, ring


def _four_legs(kit: Kit, x: float, y: float, height: float) -> None:
    radius, splay = kit.between(0.015, 0.04), kit.between(0, 0.07) * kit.chance(0.4)
    form = BOX if kit.chance(0.5) else CYLINDER
    taper = kit.between(-0.35, 0) * kit.chance(0.5)
    foot = (x + splay, y + splay, 0)
    kit.bar("leg", (x, y, height), foot, (radius, radius), form, taper, twins=CORNERS)
    if kit.chance(0.35):
        share = kit.between(0.25, 0.5)
        x, y, z = x + splay * (1 - share), y + splay * (1 - share), share * height
        kit.bar("stretcher", (x, -y, z), (x, y, z), (0.013, 0.013), form, twins=PAIR)


def _pedestal(kit: Kit, reach: float, height: float) -> None:
    radius = kit.between(0.02, 0.05)
    kit.bar("column", (0, 0, 0.03), (0, 0, height), (radius, radius))
    if kit.chance(0.4):
        kit.block("base", (0, 0, 0.02), (reach, reach, 0.02), CYLINDER)
    else:
        hub, feet = (0, 0, kit.between(0.05, 0.15)), ring(int(kit.rng.integers(3, 6)))
        kit.bar("foot", hub, (0, reach, 0.02), (0.02, 0.018), BOX, twins=feet)


def table(kit: Kit) -> None:
    x, y, height = kit.between(0.35, 0.9), kit.between(0.25, 0.5), kit.between(0.4, 0.8)
    style, thickness = kit.rng.random(), kit.between(0.012, 0.035)
    if style < 0.2:
        kit.block("top", (0, 0, height), (y, y, thickness), CYLINDER if kit.chance(0.7) else BOX)
        _pedestal(kit, y * kit.between(0.5, 0.8), height)
        return
    kit.block("top", (0, 0, height), (x, y, thickness), (0.08, kit.between(0.05, 0.25)))
    x, y = x - kit.between(0.05, 0.12), y - kit.between(0.05, 0.09)
    if style < 0.35:
        kit.block("side", (x, 0, height / 2), (0.018, y, height / 2), twins=PAIR)
    else:
        _four_legs(kit, x, y, height)
    if kit.chance(0.25):
        kit.block("shelf", (0, 0, height * kit.between(0.55, 0.75)), (x + 0.02, y + 0.02, 0.012))


def chair(kit: Kit) -> None:
    x, y, height = kit.between(0.2, 0.3), kit.between(0.2, 0.27), kit.between(0.35, 0.55)
    thickness = kit.between(0.015, 0.05)
    kit.block("seat", (0, 0, height), (x, y, thickness), (0.2, kit.between(0.08, 0.35)))
    if kit.chance(0.2):
        _pedestal(kit, 1.2 * x, height)
    else:
        _four_legs(kit, x - 0.04, y - 0.04, height)
    low = np.array([0, 0.025 - y, height])
    high = low + np.array([0, -kit.between(0, 0.14), kit.between(0.3, 0.6)])
    if kit.chance(0.6):
        kit.bar("back", low, high, (x, 0.7 * thickness), BOX, bend=(0, kit.between(-0.3, 0.3)))
    else:
        row = np.linspace(0.03 - x, x - 0.03, kit.rng.integers(2, 6))[:, None] * (1, 0, 0)
        kit.bar("slat", low, high, (0.018, 0.012), BOX, shifts=row)
        kit.block("rail", high, (x, 0.018, kit.between(0.025, 0.08)))
    if kit.chance(0.35):
        x, z = x - 0.02, height + kit.between(0.15, 0.22)
        back = low[1] + (high[1] - low[1]) * (z - height) / (high[2] - height)
        kit.bar("arm", (x, back, z), (x, 0.8 * y, z), (0.028, 0.014), BOX, twins=PAIR)
        kit.bar("post", (x, 0.6 * y, height), (x, 0.6 * y, z), (0.014, 0.014), twins=PAIR)


def sofa(kit: Kit) -> None:
    seats, half, y = int(kit.rng.integers(1, 4)), kit.between(0.26, 0.36), kit.between(0.3, 0.42)
    x, lift, arm = seats * half, kit.between(0.06, 0.18), kit.between(0.04, 0.12)
    soft = (kit.between(0.1, 0.35),) * 2
    kit.block("base", (0, 0, lift + 0.08), (x + 0.02, y, 0.08))
    row = (2 * np.arange(seats) - seats + 1)[:, None] * (half, 0, 0)
    kit.block("cushion", (0, 0.04, lift + 0.21), (0.98 * half, y, 0.07), (0.4, 0.2), shifts=row)
    top = (0, -y - kit.between(0, 0.15), lift + kit.between(0.55, 0.85))
    kit.bar("back", (0, -y, lift), top, (x + arm, kit.between(0.06, 0.11)), soft)
    z = kit.between(0.18, 0.27)
    kit.block("arm", (x + arm, 0, lift + z), (arm, y, z), soft, twins=PAIR)
    leg = (0.03, 0.03, lift / 2 + 0.01)
    kit.block("leg", (x - 0.03, y - 0.05, lift / 2), leg, CYLINDER, twins=CORNERS)


def shelf(kit: Kit) -> None:
    x, y, height = kit.between(0.25, 0.7), kit.between(0.12, 0.25), kit.between(0.7, 1.8)
    thickness = kit.between(0.012, 0.025)
    levels = np.linspace(0.08, height - thickness, kit.rng.integers(3, 7))[:, None] * (0, 0, 1)
    kit.block("board", (0, 0, 0), (x, y, thickness), shifts=levels)
    if kit.chance(0.35):
        kit.block("post", (x, y, height / 2), (0.025, 0.025, height / 2), twins=CORNERS)
        return
    kit.block("side", (x, 0, height / 2), (thickness, y, height / 2), twins=PAIR)
    if kit.chance(0.5):
        kit.block("back", (0, -y, height / 2), (x, 0.01, height / 2))


def lamp(kit: Kit) -> None:
    height, radius = kit.between(0.4, 1.4), kit.between(0.12, 0.25)
    _pedestal(kit, radius * kit.between(0.8, 1.2), height)
    size, taper = (radius, radius, kit.between(0.09, 0.18)), (kit.between(-0.5, 0),) * 2
    kit.block("shade", (0, 0, height), size, BALL if kit.chance(0.25) else CYLINDER, taper)


def airplane(kit: Kit) -> None:
    radius, span, chord = kit.between(0.07, 0.13), kit.between(0.6, 1.2), kit.between(0.1, 0.2)
    kit.bar("body", (0, 1, 0), (0, -1, 0), (radius, radius), CAPSULE, kit.between(-0.3, 0))
    root = np.array([0, kit.between(0, 0.35), radius * kit.between(-0.5, 0.6)])
    tip = root + span * np.array([1, -kit.between(0, 0.6), kit.between(0, 0.12)])
    foil: Pair = (0.15, 0.8)
    kit.bar("wing", root, tip, (chord, 0.017), foil, kit.between(-0.55, 0), twins=PAIR)
    tail, top = (0, -0.8, 0), (0, -kit.between(0.85, 1.05), kit.between(0.25, 0.42))
    kit.bar("fin", tail, top, (0.012, 0.09), foil, -0.3)
    end = (kit.between(0.28, 0.42), -kit.between(0.85, 1), 0.03)
    kit.bar("stabiliser", tail, end, (0.07, 0.011), foil, -0.3, twins=PAIR)
    if kit.chance(0.65):
        r, shares = kit.between(0.035, 0.055), (0.33, 0.62)[: kit.rng.integers(1, 3)]
        places = root + np.outer(shares, tip - root)
        kit.bar("engine", (0, 0, -r), (0, chord + 0.1, -r), (r, r), twins=PAIR, shifts=places)


def vehicle(kit: Kit) -> None:
    x, z, wheel = kit.between(0.33, 0.45), kit.between(0.1, 0.17), kit.between(0.14, 0.22)
    deck, form = wheel + 1.7 * z, (kit.between(0.1, 0.45), kit.between(0.1, 0.35))
    kit.block("body", (0, 0, deck - z), (x, 1, z), form)
    axles = [kit.between(0.55, 0.68), -kit.between(0.55, 0.72)]
    tall, taper = kit.between(0.11, 0.18), (kit.between(-0.15, 0), kit.between(-0.3, -0.1))
    if kit.chance(0.6):
        centre = (0, -kit.between(0, 0.25), deck + 0.8 * tall)
        kit.block("cabin", centre, (0.83 * x, kit.between(0.35, 0.55), tall), form, taper)
    else:
        kit.block("cabin", (0, 0.66, deck + 0.8 * tall), (0.85 * x, 0.24, tall), form, taper)
        load = kit.between(0.12, 0.35)
        kit.block("load", (0, -0.32, deck + 0.9 * load), (x, 0.65, load))
        if kit.chance(0.5):
            axles.append(axles[1] + 2.2 * wheel)
    inner, outer = (x - 0.07, 0, wheel), (x + kit.between(0.04, 0.1), 0, wheel)
    row = np.outer(axles, (0, 1, 0))
    kit.bar("wheel", inner, outer, (wheel, wheel), (0.25, 1), twins=PAIR, shifts=row)


def animal(kit: Kit) -> None:
    x, z, height = kit.between(0.13, 0.24), kit.between(0.15, 0.26), kit.between(0.4, 0.85)
    round_ = (kit.between(0.5, 0.9), 1.0)
    kit.bar("body", (0, -0.55, height), (0, 0.55, height), (x, z), round_, kit.between(-0.1, 0.15))
    leg, taper = x * kit.between(0.25, 0.4), kit.between(-0.4, -0.1)
    for side in FORE_AND_AFT:
        hip, foot = side @ (0.55 * x, 0.32, height), side @ (0.7 * x, kit.between(0.28, 0.48), 0)
        bend = (0, kit.between(-0.5, 0.5))
        kit.bar("leg", hip, foot, (leg, 1.2 * leg), (0.3, 1), taper, bend, twins=PAIR)
    skull, angle = kit.between(0.09, 0.14), kit.between(0.2, 1.2)
    chest = np.array([0, 0.38, height + 0.2 * z])
    head = chest + kit.between(0.28, 0.6) * np.array([0, np.cos(angle), np.sin(angle)])
    kit.bar("neck", chest, head, (0.7 * skull, 0.8 * skull), (0.2, 1), -0.2)
    snout = np.array([0, kit.between(0.18, 0.3), -kit.between(0, 0.15)])
    kit.bar("head", head - 0.45 * snout, head + snout, (skull, skull), (0.8, 1), -0.25)
    if kit.chance(0.6):
        tip = head + np.array([0.8 * skull, -0.04, skull + kit.between(0.06, 0.15)])
        kit.bar("ear", head, tip, (0.035, 0.02), CAPSULE, -0.3, twins=PAIR)
    if kit.chance(0.8):
        end = (0, -kit.between(0.75, 1), height + kit.between(-0.3, 0.3))
        kit.bar("tail", (0, -0.45, height), end, (0.03, 0.03), CAPSULE, -0.3, (0, 0.6))


FAMILIES: dict[str, Callable[[Kit], None]] = {
    family.__name__: family
    for family in (table, chair, sofa, shelf, lamp, airplane, vehicle, animal)
}
