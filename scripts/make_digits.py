"""Make srm_nb/data/digits.npz from mfeat-pix.csv, as srm_nb/data/README.md describes."""

import sys
from pathlib import Path

import numpy as np

table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1).astype(np.uint8)
images = np.pad(table[:, :-1].reshape(-1, 16, 15) >= 3, ((0, 0), (0, 0), (0, 1)))
target = Path(__file__).parent.parent / "srm_nb" / "data" / "digits.npz"
np.savez_compressed(target, bits=np.packbits(images, axis=-1), labels=table[:, -1])
