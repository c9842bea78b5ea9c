"""The public names of `srm_nb.srm` that live in other folders, which its stub cannot name."""

from ...labelling._learning_curves import ridge_learning_curve as ridge_learning_curve
from ...pictures._smoothing import smooth as smooth
from ...trust._measured_capacity import measure_vc_dimension as measure_vc_dimension
