from .app._inputs import evaluate_files as evaluate_files
from .app._inputs import predict_files as predict_files
from .app._server import label_page as label_page
from .io._digits import load_digits as load_digits
from .io._models import load_model as load_model
from .io._models import save_model as save_model
from .io._digits import load_pen_digits as load_pen_digits
from .io._read import read_dataset as read_dataset
from .piles._audit import Audit as Audit
from .piles._pile import Pile as Pile
from .regions._finder import Finder as Finder
from .srm._certify import certify as certify
from .srm._classifier import SRMClassifier as SRMClassifier
from .srm._inspector import Inspector as Inspector
from .srm._suggesting import suggest as suggest

__version__: str
