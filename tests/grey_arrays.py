"""A data set as one grey array and its labels, which tests compare with what they wrote."""

import numpy as np

from srm_nb import read_dataset


def read_grey(path, *arguments, **options):
    data = read_dataset(path, *arguments, **options)
    images = np.asarray(data.images)
    return images @ np.array([299, 587, 114]) / 1000 if images.ndim == 4 else images, data.labels
