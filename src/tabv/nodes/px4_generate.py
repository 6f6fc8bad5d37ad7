"""Builds px4_msgs from our field tables in FOLDER/python, with ROS 2 Jazzy's own generators.

Calling the generators and the compiler directly takes a fraction of CMake's time, and needs none.
"""

import importlib
import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import rosidl_generator_c
from rosidl_adapter.msg import convert_msg_to_idl

from tabv.messages.px4_fields import DEFINITIONS

PACKAGE = "px4_msgs"
TYPESUPPORTS = ["rosidl_typesupport_fastrtps_c", "rosidl_typesupport_introspection_c"]
PREFIX = Path(rosidl_generator_c.__file__).parents[4]  # above lib/python3.x/site-packages

# Each generator's package, its function, and that function's further arguments.
_GENERATORS = {
    "rosidl_generator_type_description": ("generate_type_hash", ()),
    "rosidl_generator_c": ("generate_c", ()),
    "rosidl_typesupport_fastrtps_c": ("generate_typesupport_fastrtps_c", ()),
    "rosidl_typesupport_introspection_c": ("generate_c", ()),
    "rosidl_typesupport_c": ("generate_c", (TYPESUPPORTS,)),
    "rosidl_generator_py": ("generate_py", (["rosidl_typesupport_c"],)),
}


def _generate(folder: Path) -> None:
    """Write each generator's sources to FOLDER/GENERATOR/px4_msgs."""
    (folder / "msg").mkdir()
    for name, definition in DEFINITIONS.items():
        (folder / f"msg/{name}.msg").write_text(definition)
        convert_msg_to_idl(folder, PACKAGE, Path(f"msg/{name}.msg"), folder / "msg")
    hashes = folder / "rosidl_generator_type_description" / PACKAGE
    for generator, (function, extras) in _GENERATORS.items():
        templates, output = PREFIX / "share" / generator / "resource", folder / generator / PACKAGE
        (output / "msg").mkdir(parents=True)
        arguments = {
            "package_name": PACKAGE,
            "output_dir": str(output),
            "template_dir": str(templates),
            "target_dependencies": [],
            "idl_tuples": [f"{folder}:msg/{name}.idl" for name in DEFINITIONS],
            "type_description_tuples": [f"msg/{n}.idl:{hashes}/msg/{n}.json" for n in DEFINITIONS],
        }
        (folder / "arguments.json").write_text(json.dumps(arguments))
        getattr(importlib.import_module(generator), function)(folder / "arguments.json", *extras)
        for template in templates.glob("*.h.in"):  # CMake would fill these in
            text = template.read_text().replace("@PROJECT_NAME@", PACKAGE)
            text = text.replace("@PROJECT_NAME_UPPER@", PACKAGE.upper())
            (output / "msg" / template.stem).write_text(text)


def _link(folder: Path, library: Path, generators: list[str], links: list[str]) -> None:
    """Compile what `generators` wrote into one shared library, which finds its siblings."""
    includes = [
        *(folder / generator for generator in _GENERATORS),
        PREFIX / "include",
        *(PREFIX / "include").glob("*/"),
        sysconfig.get_path("include"),
        np.get_include(),
    ]
    units = []
    for generator in generators:
        for suffix, language in ((".c", "c"), (".cpp", "c++")):
            for source in sorted((folder / generator).rglob(f"*{suffix}")):
                units += ["-x", language, str(source)]
    subprocess.run(
        [
            *(os.environ.get("CXX", "c++"), "-shared", "-fPIC", "-w", "-o", str(library)),
            *(f"-I{include}" for include in includes),
            *units,
            *(f"-Wl,-soname,{library.name}", "-Wl,-rpath,$ORIGIN", "-Wl,--no-as-needed"),
            *(f"-L{library.parent}", f"-L{PREFIX / 'lib'}", *(f"-l{link}" for link in links)),
        ],
        check=True,
    )


def build(folder: Path) -> None:
    _generate(folder)
    package = folder / "rosidl_generator_py" / PACKAGE
    (package / "__init__.py").touch()
    structs = f"{PACKAGE}__rosidl_generator_c"
    _link(folder, package / f"lib{structs}.so", ["rosidl_generator_c"], ["rosidl_runtime_c"])
    for name in TYPESUPPORTS:
        _link(folder, package / f"lib{PACKAGE}__{name}.so", [name], [structs, name])
    # ROS opens the two type supports by bare name. Linking them here has them loaded by then.
    _link(
        folder,
        package / f"{PACKAGE}_s__rosidl_typesupport_c.so",
        ["rosidl_typesupport_c", "rosidl_generator_py"],
        [structs, "rosidl_typesupport_c", *(f"{PACKAGE}__{name}" for name in TYPESUPPORTS)],
    )
    package.parent.rename(folder / "python")


if __name__ == "__main__":
    build(Path(sys.argv[1]).resolve())
