"""Build a network of a million edges from each kind of file, beside the bare library's read of that file."""

import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import osmium
import pandas as pd
import shapely

import byroad
from benchmarks.timing import report, side_by_side

CLASSES = ["residential", "service", "footway", "primary"]


def street_grid(side):
    """Give each street's nodes (junction, bend, junction), and each node's longitude and latitude."""
    rng = np.random.default_rng(0)
    junction = np.arange(side * side).reshape(side, side)
    ends = np.concatenate([np.stack([each[:, :-1], each[:, 1:]], -1).reshape(-1, 2) for each in (junction, junction.T)])
    corners = np.indices((side, side)).reshape(2, -1).T + rng.uniform(-0.2, 0.2, (side * side, 2))
    bends = corners[ends].mean(axis=1) + rng.uniform(-0.1, 0.1, (len(ends), 2))
    nodes = np.column_stack([ends[:, 0], side * side + np.arange(len(ends)), ends[:, 1]])
    return nodes, (np.concatenate([corners, bends]) * 0.001 + (4, 50)).round(7)


def write_osm(path, roads, nodes, lon_lat):
    """Go by way of OPL, osmium's text format, which is much quicker to write from Python."""
    text = [f"n{node} x{lon} y{lat}" for node, (lon, lat) in enumerate(lon_lat.tolist(), 1)]
    ways = enumerate(zip(roads["highway"].tolist(), roads["name"].tolist(), (nodes + 1).tolist(), strict=True), 1)
    text += [f"w{way} Thighway={kind},name={name} Nn{a},n{b},n{c}" for way, (kind, name, (a, b, c)) in ways]
    with osmium.SimpleWriter(path) as writer:
        osmium.apply(osmium.io.Reader(osmium.io.FileBuffer("\n".join(text).encode(), "opl")), writer)


def read_by_arrow(path):
    return gpd.read_file(path, use_arrow=True)


def read_wkt(path):
    return gpd.GeoSeries.from_wkt(pd.read_csv(path)["geometry"])


def read_pbf(path):
    """Take each road's line, name and class, as osmium's manual does."""
    ways = osmium.FileProcessor(path).with_locations().with_filter(osmium.filter.KeyFilter("highway"))
    factory = osmium.geom.WKBFactory()
    return [(factory.create_linestring(way), way.tags.get("name"), way.tags["highway"]) for way in ways]


def run():
    nodes, lon_lat = street_grid(708)
    rng = np.random.default_rng(0)
    columns = {
        "highway": rng.choice(CLASSES, len(nodes)),
        "name": [f"Street{row // 20}" for row in range(len(nodes))],
    }
    roads = gpd.GeoDataFrame(columns, geometry=shapely.linestrings(lon_lat[nodes]), crs=4326)
    formats = {
        "roads.parquet": (roads.to_parquet, "GeoPandas", gpd.read_parquet),
        "roads.gpkg": (lambda path: roads.to_file(path, use_arrow=True), "GeoPandas with Arrow", read_by_arrow),
        "roads.shp": (lambda path: roads.to_file(path, use_arrow=True), "GeoPandas", gpd.read_file),
        "roads.csv": (lambda path: roads.to_wkt(rounding_precision=7).to_csv(path), "pandas and Shapely", read_wkt),
        "roads.osm.pbf": (lambda path: write_osm(path, roads, nodes, lon_lat), "osmium", read_pbf),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (write, peer, read) in formats.items():
            write(path := Path(folder, name))
            jobs = {
                "byroad": lambda path=path: byroad.read_network(path),
                peer: lambda path=path, read=read: read(path),
            }
            ours, theirs = side_by_side(jobs, rounds=2).values()
            measured = f"{ours:.2f} s, {ours / theirs:.2f}× {peer}"
            report(f"read_network: {name}, {len(roads):,} edges in degrees", measured, "at most 2×")
