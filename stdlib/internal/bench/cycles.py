"""Renders scenes with Blender's Cycles, and times it.

    blender --background --factory-startup --python cycles.py QUESTION ANSWER

QUESTION is a JSON list of scenes, in the terms of render.Object. Each of a scene's shots is written
to its path as linear red, green and blue in float32, bottom row first. ANSWER gets the seconds that
each took, without reading the scene or building its tree and light tables.
"""

import array
import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

Settings = dict[str, Any]


def light(scene: Any, path: str) -> None:
    scene.world = bpy.data.worlds.new("probe")
    scene.world.use_nodes = True
    nodes, links = scene.world.node_tree.nodes, scene.world.node_tree.links
    probe = nodes.new("ShaderNodeTexEnvironment")
    probe.image = bpy.data.images.load(path)
    # The middle of a panorama is along Blender's x, and along sheen's -z, which is Blender's y.
    probe.texture_mapping.rotation = (0, 0, -math.pi / 2)
    links.new(probe.outputs["Color"], nodes["Background"].inputs["Color"])


def material(settings: Settings) -> Any:
    made = bpy.data.materials.new("coating")
    made.use_nodes = True
    nodes, links = made.node_tree.nodes, made.node_tree.links
    parts = []
    for name, kind in [
        ("Diffuse", "ShaderNodeBsdfDiffuse"),
        ("Specular", "ShaderNodeBsdfGlossy"),
    ]:
        colour = [settings[name][channel] for channel in "RGB"]
        if max(colour) > 0:
            part = nodes.new(kind)
            part.inputs["Color"].default_value = (*colour, 1)
            if name == "Specular":
                part.distribution = "GGX" if settings["Roughness"] else "SHARP"
                part.inputs["Roughness"].default_value = settings["Roughness"] ** 0.5
            parts.append(part)
    whole = parts[0]
    if len(parts) > 1:
        whole = nodes.new("ShaderNodeAddShader")
        for part, socket in zip(parts, whole.inputs, strict=True):
            links.new(part.outputs[0], socket)
    links.new(whole.outputs[0], nodes["Material Output"].inputs["Surface"])
    return made


def place_camera(scene: Any, settings: Settings) -> None:
    azimuth = math.radians(settings["Azimuth"])
    elevation = math.radians(settings["Elevation"])
    level = math.cos(elevation)
    back = Vector(
        (math.sin(azimuth) * level, -math.cos(azimuth) * level, math.sin(elevation))
    )
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location = back * settings["Distance"]
    scene.camera.rotation_euler = back.to_track_quat("Z", "Y").to_euler()


def build(settings: Settings) -> Any:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    bpy.ops.wm.obj_import(filepath=settings["Mesh"])
    scene.objects[0].data.materials.append(material(settings["Material"]))
    light(scene, settings["Probe"])
    place_camera(scene, settings)
    scene.render.engine = "CYCLES"
    scene.render.use_persistent_data = True
    scene.render.use_compositing = scene.render.use_sequencer = False
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.image_settings.color_depth = "32"
    cycles = scene.cycles
    cycles.use_denoising = False
    cycles.pixel_filter_type = "BOX"
    # Blender does not count the first reflection.
    cycles.max_bounces = settings["Bounces"] - 1
    cycles.diffuse_bounces = cycles.glossy_bounces = cycles.max_bounces
    if settings["Exact"]:
        cycles.sample_clamp_indirect = cycles.blur_glossy = 0
    return scene


def shoot(scene: Any, shot: Settings) -> float:
    scene.render.resolution_x = scene.render.resolution_y = shot["Size"]
    scene.camera.data.angle = math.radians(shot["FieldOfView"])
    cycles = scene.cycles
    cycles.seed = shot["Seed"]
    cycles.use_adaptive_sampling = shot["Threshold"] > 0
    cycles.adaptive_threshold = shot["Threshold"]
    cycles.samples = 1
    scene.update_tag()  # persistent data would keep the old settings
    bpy.ops.render.render()  # so that the next finds everything ready
    cycles.samples = shot["Samples"]
    scene.update_tag()
    start = time.perf_counter()
    bpy.ops.render.render()
    seconds = time.perf_counter() - start
    bpy.data.images["Render Result"].save_render(shot["Path"] + ".exr")
    saved = bpy.data.images.load(shot["Path"] + ".exr")
    values = array.array("f", bytes(4 * len(saved.pixels)))
    saved.pixels.foreach_get(values)
    del values[3::4]
    Path(shot["Path"]).write_bytes(values.tobytes())
    return seconds


def main() -> None:
    question, answer = map(Path, sys.argv[-2:])
    seconds = []
    for settings in json.loads(question.read_text()):
        scene = build(settings)
        seconds.append([shoot(scene, shot) for shot in settings["Shots"]])
    answer.write_text(json.dumps(seconds))
    sys.exit()  # Blender would go on to open the arguments as scenes


main()
