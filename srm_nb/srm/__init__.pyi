from ._certify import certify as certify
from ._classifier import SRMClassifier as SRMClassifier
from ._classifier import spectrum as spectrum
from ._theory import measure_vc_dimension as measure_vc_dimension
from ._theory import ridge_learning_curve as ridge_learning_curve
from ._theory import smooth as smooth
