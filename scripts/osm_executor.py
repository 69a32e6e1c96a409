"""The OpenStreetMap database: the cost of importing, the time of a query, and all of NLmaps' gold parses."""

import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import osmium

import recipe
import smtfb
from benchmarking.processes import measure_call
from osm_questions import NLMAPS, names_in, renamed
from recipe import lines, made, print_table, remembered
from smtfb.metrics.answers import is_empty_answer
from smtfb.pipeline.databases import open_osm
from smtfb.storage.outputs import replacing

EXTRACTS = {
    "Monaco": "monaco-2026.osm.pbf",
    "Heidelberg": "heidelberg-roads-with-boundary.osm.pbf",
    "Liechtenstein": "liechtenstein-2021.osm.pbf",
}
TILES, TILE_DEGREES, TILE_IDS = 10, 1.0, 10**11
QUERIES = 1000


def main() -> None:
    given = recipe.options(__doc__, "work").parse_args()
    work = given.work / "osm"
    work.mkdir(parents=True, exist_ok=True)
    files = {name: given.data / "osm" / file for name, file in EXTRACTS.items()}
    files[f"Liechtenstein x {TILES}"] = made(work / "tiled.osm.pbf", tile, files["Liechtenstein"])
    rows = []
    for name, file in files.items():
        database = work / f"{name.replace(' ', '')}.db"
        cost = remembered(database.with_suffix(".json"), partial(measured_import, file, database))
        sizes = [path.stat().st_size / 2**20 for path in (file, database)]
        rows.append([name, *sizes, *cost, *query_times(database)])
    header = ["Extract", "File (MB)", "Database (MB)", "Import (CPU s)", "Peak (MB)", "Median (ms)", "95%", "Slowest"]
    print_table("Import, and the processor time of a query", header, rows)
    print_table("Gold parses", ["Parses", "Outcomes"], gold_outcomes(given.data, work))


def tile(source: Path, output: Path) -> None:
    """A synthetic extract: copies side by side, with ids of their own and the same names."""
    with replacing(output) as draft, osmium.SimpleWriter(draft) as writer:
        for entity in (osmium.osm.NODE, osmium.osm.WAY, osmium.osm.RELATION):
            for copy in range(TILES):
                shift = copy * TILE_IDS
                for found in osmium.FileProcessor(source, entity):
                    if found.is_node():
                        moved = {"location": (found.lon + copy * TILE_DEGREES, found.lat)}
                    elif found.is_way():
                        moved = {"nodes": [node.ref + shift for node in found.nodes]}
                    else:
                        moved = {
                            "members": [(member.type, member.ref + shift, member.role) for member in found.members]
                        }
                    add = {"n": writer.add_node, "w": writer.add_way, "r": writer.add_relation}[found.type_str()]
                    add(found.replace(id=found.id + shift, **moved))


def measured_import(file: Path, database: Path) -> list[float]:
    cost = measure_call(_import, file, database)[1]
    return [cost.cpu, cost.megabytes]


def _import(file: Path, database: Path) -> None:
    smtfb.import_database(file, database, force=True)


def query_times(database: Path) -> list[float]:
    """Of the generated parses that find something, as the others take less. The user stands mid-map."""
    folder = made(database.with_suffix(".pairs"), smtfb.generate_pairs, database, pairs=QUERIES)
    extract, times = open_osm(database), []
    for parse in lines(folder / "parses.mrl"):
        started = time.thread_time()
        answer = extract.reply(parse, location=extract.bounds.midpoint).text
        seconds = time.thread_time() - started
        if answer and not is_empty_answer(answer):
            times.append(1000 * seconds)
    return np.percentile(times, [50, 95, 100]).tolist()


def gold_outcomes(data: Path, work: Path) -> list[list[object]]:
    """Most of their places are in no extract here, so each also runs with names that Monaco has."""
    files = [data / f"nlmaps-v1/{part}.mrl" for part in ("train", "test")]
    files += [data / f"nlmaps-v2/{part}.mrl" for part in ("train", "dev", "test")]
    parses = [parse for file in files for parse in lines(file)]
    local = []
    for tree in NLMAPS.read_all(parses):
        areas = [name for node in tree.nodes() if node.label == "area" for name in names_in(node)]
        names = dict.fromkeys(names_in(tree), "Grimaldi Forum") | dict.fromkeys(areas, "Monaco")
        local.append(NLMAPS.write(renamed(tree, names)))
    rows: list[list[object]] = []
    for title, name, listed in [("as they are", "Heidelberg", parses), ("with local names", "Monaco", local)]:
        extract, outcomes = open_osm(work / f"{name}.db"), Counter[str]()
        for parse, count in Counter(listed).items():
            outcomes[extract.reply(parse).problem_kind or "answered"] += count
        rows.append([f"{len(listed):,} {title}, on {name}", dict(outcomes)])
    return rows


if __name__ == "__main__":
    recipe.run(main)
