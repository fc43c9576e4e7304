"""The cost of tuning and of the paper's experiment, beside a plain fit and beside PyKrige and mgwr."""

import numpy as np

import byroad
from benchmarks.timing import real_city, report, side_by_side
from byroad.evaluation.comparing.candidates import PAPER
from byroad.evaluation.comparing.splits import plan_folds
from byroad.models.gathering import gather_training


def run():
    roads, points, _ = real_city("seattle")
    network = byroad.Network.from_lines(roads)
    training = gather_training(network, points, points["price"], points["property"])
    (fold,) = plan_folds(training, "single").folds
    tuning(training, points, fold)
    one_split(training, points, fold)


def tuning(training, points, fold):
    """Both jobs start from the points, learn from the same rows and predict the same rows."""
    network, variants = training.network, [entrant.method for entrant in PAPER if entrant.fit_as == "knn"]
    known, asked = points.iloc[fold.inner], points.iloc[fold.validation]

    def plain():
        byroad.RoadKNN(network, 10, "softmax", temperature=0.5, decay=None).fit(known, known["price"]).predict(asked)

    def tuned():
        located = [gather_training(network, rows, rows["price"], None) for rows in (known, asked)]
        for variant in variants:
            variant.tune(*located)

    seconds = side_by_side({"plain": plain, "tuned": tuned}, rounds=7)
    report(
        "seattle: tuning the four road kNNs",
        f"{seconds['tuned']:.3f} s, or {seconds['tuned'] / seconds['plain']:.1f} plain fits and predictions",
        "at most 20",
    )


def one_split(training, points, fold):
    """The peers get the same training and test rows, in kilometres and with the prices standardised."""
    from mgwr.gwr import GWR
    from mgwr.sel_bw import Sel_BW
    from pykrige.ok import OrdinaryKriging

    xy = (training.locations.xy - training.locations.xy.min(axis=0)) / 1000
    values = (training.values - training.values.mean()) / training.values.std()
    known, asked, target = xy[fold.train], xy[fold.test], values[fold.train]

    def paper():
        byroad.compare(training.network, points, "price", group="property", models="paper", quick=True)

    def pykrige():
        OrdinaryKriging(*known.T, target, variogram_model="exponential").execute("points", *asked.T)

    def mgwr():
        data = known, target[:, None], np.ones((len(known), 1))
        GWR(*data, Sel_BW(*data, constant=False).search(), constant=False).predict(asked, np.ones((len(asked), 1)))

    ours = side_by_side({"paper": paper}, rounds=2)["paper"]
    peers = side_by_side({"PyKrige": pykrige, "mgwr": mgwr}, rounds=1)
    report(
        "seattle: one split of the paper's twelve models, tuning included",
        f"{ours:.1f} s; PyKrige {peers['PyKrige']:.1f} s and mgwr {peers['mgwr']:.1f} s",
        "less than those two",
    )
