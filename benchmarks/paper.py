"""The paper's twelve models on eight real data sets: the table of docs/methods/paper.md."""

import sys

import byroad
from benchmarks.timing import real_city
from byroad.evaluation.comparing.verdict import p_in_words
from byroad.support.formatting import percent

# Each set, and the column that its target is divided by.
SETS = {
    "antwerp": "bedrooms",
    "brussels": "bedrooms",
    "seattle": "sqft_living",
    "ames": "gr_liv_area",
    "barcelona": "constructedarea",
    "pems": None,
    "seattle_traffic": None,
    "ghent_no2": None,
}


def run(names=SETS):
    heads = "Set", "Lowest MAE", "Best graph against best classic", "kNN: roads against straight lines", "Lowest RMSE"
    print(f"| {' | '.join(heads)} | Highest MAE |\n{'|---' * 6}|")
    for name in names:
        print(f"| {' | '.join(summary(name, experiment(name)))} |", flush=True)


def experiment(name):
    roads, points, entry = real_city(name)
    task = byroad.Network.from_lines(roads), points, entry["target"]
    where = "room_type=Entire home/apt" if entry["kind"] == "rent" else None
    return byroad.compare(*task, per=SETS[name], group=entry["group"], where=where, models="paper")


def summary(name, found):
    graph, classic = (next(score for score in found.scores if score.entrant.by_road == side) for side in (True, False))
    loser, (roads,) = classic if graph is found.best else graph, found.road_tests
    return [
        name,
        found.best.name,
        change(graph.mae.value / classic.mae.value - 1, loser.behind_best),
        change(roads.change.value, roads.difference),
        found.table["rmse"].idxmin(),
        found.scores[-1].name,
    ]


def change(share, difference):
    text = f"{percent(share, 1, signed=True)} ({p_in_words(difference.p_value)})"
    return f"**{text}**" if difference.is_clear else text


if __name__ == "__main__":
    run(sys.argv[1:] or SETS)
