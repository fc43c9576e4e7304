"""The paper's twelve models on eight real data sets: the tables of docs/methods/paper.md."""

import byroad
from benchmarks.timing import real_city
from byroad.evaluation.comparing.candidates import PAPER
from byroad.evaluation.comparing.verdict import p_in_words
from byroad.support.formatting import number, percent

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


def run():
    twelve, medians = {}, {}
    for name in SETS:
        twelve[name], medians[name] = experiment(name)
    print_table(
        [
            "Set",
            "Rows",
            "Folds",
            "Lowest MAE",
            "Best graph against best classic",
            "Lowest RMSE",
            "kNN: roads against straight lines",
        ],
        map(summary, twelve.items()),
    )
    for measure in ("mae", "rmse"):
        rows = [[entrant.name, *(cell(found, entrant.name, measure) for found in twelve.values())] for entrant in PAPER]
        floor = ["(Median)", *(number(found.table.at["Median", measure], 4) for found in medians.values())]
        print_table([measure.upper(), *SETS], [*rows, floor])


def experiment(name):
    """Run the twelve models, and then the median on the same folds, where it can't take part in their tests."""
    roads, points, entry = real_city(name)
    if entry["kind"] == "rent":
        points = points[points["room_type"] == "Entire home/apt"]
    task = byroad.Network.from_lines(roads), points, entry["target"]
    return [byroad.compare(*task, per=SETS[name], group=entry["group"], models=each) for each in ("paper", "median")]


def summary(item):
    name, found = item
    graph, classic = (next(score for score in found.scores if score.entrant.by_road == side) for side in (True, False))
    loser, (roads,) = classic if graph is found.best else graph, found.road_tests
    return [
        name,
        f"{len(found.experiment.training):,}",
        f"{found.experiment.plan.repeats} × 5",
        found.best.name,
        change(graph.mae.value / classic.mae.value - 1, loser.behind_best),
        found.table["rmse"].idxmin(),
        change(roads.change.value, roads.difference),
    ]


def change(share, difference):
    text = f"{percent(share, 1, signed=True)} ({p_in_words(difference.p_value)})"
    return f"**{text}**" if difference.is_clear else text


def cell(found, model, measure):
    """The lowest is bold, and † marks an MAE that is clearly worse than it."""
    table = found.table
    text = number(table.at[model, measure], 4)
    if model == table[measure].idxmin():
        return f"**{text}**"
    return text + " †" * (measure == "mae" and bool(table.at[model, "clearly_worse"]))


def print_table(heads, rows):
    print()
    for row in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    run()
