"""A city as OpenStreetMap holds it, and ways to write it in other formats."""

import json
from dataclasses import dataclass
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import osmium
import shapely
from pyproj import Geod

GEOD = Geod(ellps="WGS84")
STEP = 0.001  # degrees in one step of a toy city: 111 m north, or 70 m east


def at(x, y):
    return round(4 + x * STEP, 7), round(51 + y * STEP, 7)


def places(*steps):
    return gpd.GeoSeries(shapely.points([at(*each) for each in steps]), crs=4326)


def metres(*steps):
    return GEOD.line_length(*np.transpose([at(*each) for each in steps]))


@dataclass
class City:
    nodes: dict  # id: (lon, lat)
    ways: list  # of (node ids, tags)

    @classmethod
    def toy(cls, nodes, *ways):
        """Nodes are in steps; a way without tags is a residential street."""
        tagged = [way if isinstance(way, tuple) else (way, {"highway": "residential"}) for way in ways]
        return cls({node: at(*step) for node, step in nodes.items()}, tagged)

    @classmethod
    def from_reply(cls, reply):
        nodes = {each["id"]: (each["lon"], each["lat"]) for each in reply["elements"] if each["type"] == "node"}
        ways = [each for each in reply["elements"] if each["type"] == "way" and "highway" in each.get("tags", {})]
        return cls(nodes, [(way["nodes"], way["tags"]) for way in ways])

    def reply(self):
        nodes = [{"type": "node", "id": node, "lon": lon, "lat": lat} for node, (lon, lat) in self.nodes.items()]
        ways = [{"type": "way", "id": way, "nodes": ids, "tags": tags} for way, (ids, tags) in enumerate(self.ways, 1)]
        return {"version": 0.6, "elements": nodes + ways}

    def lines(self):
        shapes = [shapely.LineString([self.nodes[node] for node in ids]) for ids, _ in self.ways]
        columns = {key: [tags.get(key) for _, tags in self.ways] for key in ("highway", "bridge", "tunnel", "name")}
        return gpd.GeoDataFrame(columns, geometry=shapes, crs=4326)

    def overture(self):
        def connectors(ids):
            along = np.append(0, np.cumsum(GEOD.line_lengths(*np.transpose([self.nodes[node] for node in ids]))))
            return [{"connector_id": f"c{n}", "at": round(a / along[-1], 9)} for n, a in zip(ids, along, strict=True)]

        segments = self.lines()[["highway", "geometry"]].rename(columns={"highway": "class"})
        return segments.assign(subtype="road", connectors=[connectors(ids) for ids, _ in self.ways])

    def write(self, path):
        """Write Overpass JSON, or any file that osmium does."""
        if path.suffix == ".json":
            path.write_text(json.dumps(self.reply()))
            return path
        with osmium.SimpleWriter(path) as writer:
            for node, place in sorted(self.nodes.items()):
                writer.add_node(osmium.osm.mutable.Node(id=node, location=place))
            for way, (ids, tags) in enumerate(self.ways, 1):
                writer.add_way(osmium.osm.mutable.Way(id=way, nodes=ids, tags=tags))
        return path


def ways_first(path):
    """Reorder an OSM XML file as Overpass Turbo exports it."""
    tree = ElementTree.parse(path)
    tree.getroot()[:] = sorted(tree.getroot(), key=lambda element: element.tag != "way")
    tree.write(path)
    return path
