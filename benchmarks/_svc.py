"""The peers in accuracy: an RBF support vector machine on pixels and on HOG features, tuned by 5 folds."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from skimage.feature import hog
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.svm import SVC

GAMMAS = (0.125, 0.25, 0.5, 1, 2)  # Over the total variance of the features
COSTS = (1, 10, 100)
HOG_CELLS = (3, 4, 7)  # Along each side, as nearly as whole pixels allow
MOST_TUNED_ON = 1000


def hog_views(images: np.ndarray) -> list[np.ndarray]:
    """HOG features at each size of cell, with 9 orientations and blocks of 2 by 2 cells."""
    sizes = sorted({max(2, images.shape[1] // cells) for cells in HOG_CELLS})
    return [
        np.array([hog(image, pixels_per_cell=(size, size), cells_per_block=(2, 2)) for image in images])
        for size in sizes
    ]


def tuned_svc_predictions(
    views: Sequence[np.ndarray], labels: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Choose one of the `views` of the images, gamma and C on the rows `train`, and predict `test`."""
    tune = train
    if len(train) > MOST_TUNED_ON:
        tune, _ = train_test_split(train, train_size=MOST_TUNED_ON, stratify=labels[train], random_state=0)
    folds = min(5, np.bincount(labels[tune]).min())
    scores = {}
    for (k, view), factor in product(enumerate(views), GAMMAS):
        gamma = factor / view[tune].var(axis=0).sum()
        kernel = rbf_kernel(view[tune], gamma=gamma)
        for cost in COSTS:
            svc = SVC(kernel="precomputed", C=cost)
            scores[k, gamma, cost] = cross_val_score(svc, kernel, labels[tune], cv=folds).mean()
    k, gamma, cost = max(scores, key=scores.__getitem__)
    view = views[k]
    svc = SVC(kernel="precomputed", C=cost).fit(rbf_kernel(view[train], gamma=gamma), labels[train])
    return np.asarray(svc.predict(rbf_kernel(view[test], view[train], gamma=gamma)))
